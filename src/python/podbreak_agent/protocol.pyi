# Generated from src/agent/protocol.ts by `npm run protocol`. That file says what each name means.

from typing import Literal, NotRequired, Protocol, TypedDict

class RemoteError(TypedDict):
    code: str
    message: str
    hint: str
    blocker: NotRequired[str]
    diagnostics: NotRequired[list[str]]

class RawCall(TypedDict):
    function: int
    parent: int | None
    called_at: int
    start: float
    end: float | None
    returned: str | None
    raised: str | None
    is_late: bool
    hidden: int
    hidden_seconds: float

class RawChange(TypedDict):
    name: str
    value: str | None
    type: str
    is_global: bool

class RemoteLine(TypedDict):
    file: str
    line: int

class RawEffect(TypedDict):
    method: str
    text: str
    function: int | None
    line: int
    template: RemoteLine | None
    step: int
    start: float
    seconds: float
    count: int
    status: int | None
    error: str | None

class RawFailure(TypedDict):
    status: int
    type: str
    message: str
    place: RemoteLine | None

class RawFunction(TypedDict):
    name: str
    file: str
    line: int
    last_line: int
    parameters: list[str]

class RawHeader(TypedDict):
    name: str
    value: str

class RawRaised(TypedDict):
    type: str
    message: str
    function: int
    line: int
    step: int
    is_handled: bool
    is_replaced: bool
    count: int

StepKind = Literal["line", "return", "raise"]

class RawStep(TypedDict):
    call: int
    line: int
    at: float
    kind: StepKind
    changes: list[RawChange]
    folded: int
    exception: int | None

class RawRequest(TypedDict):
    method: str
    target: str
    headers: list[RawHeader]
    body: str
    is_whole: bool
    status: int | None
    seconds: float

RecordingLimit = Literal["steps", "bytes", "time", "waiting"]

class RawRecording(TypedDict):
    functions: list[RawFunction]
    calls: list[RawCall]
    steps: list[RawStep]
    exceptions: list[RawRaised]
    failure: RawFailure | None
    effects: list[RawEffect]
    request: RawRequest | None
    seconds: float
    own_seconds: float
    limit: RecordingLimit | None
    secrets: list[str]

class RequestCondition(TypedDict):
    header: str | None
    method: str | None
    pieces: list[str]
    has_query: bool

class RequestFilterStatus(TypedDict):
    low: int
    high: int

class RequestFilter(TypedDict):
    only: list[RequestCondition]
    status: RequestFilterStatus | None
    slower_than: float | None
    skips_health_checks: bool
    is_required: bool

class RequestTally(TypedDict):
    matched: int
    statuses: list[str]
    others: list[str]

Sighting = Literal["escaped", "handled", "logged", "raised", "built", "answered", "slow"]

class NameInFile(TypedDict):
    file: str
    name: str

class PatchFile(TypedDict):
    file: str
    text: str
    earlier: list[str]
    is_new: bool

class RawRefusal(TypedDict):
    file: str
    line: int
    reason: str

class PreparedPatchCachesItem(TypedDict):
    name: str
    is_cleared: bool

class PreparedPatch(TypedDict):
    functions: list[NameInFile]
    names: list[NameInFile]
    refused: list[RawRefusal]
    unloaded: list[str]
    caches: list[PreparedPatchCachesItem]
    notes: list[str]

NativeThread = int

StopReason = Literal["breakpoint", "step", "pause", "entry", "exception"]

class RawVariable(TypedDict):
    name: str
    value: str
    type: str
    ref: NotRequired[int]
    redacted: NotRequired[bool]
    truncated: NotRequired[bool]
    virtual: NotRequired[bool]

class RawPage(TypedDict):
    variables: list[RawVariable]
    next: int | None

class CapturedFrame(TypedDict):
    name: str
    file: str
    line: int
    library: bool
    locals: NotRequired[RawPage]

ExceptionLink = Literal["raised", "cause", "context", "member"]

class RawFrame(TypedDict):
    name: str
    file: str
    line: int

class RawException(TypedDict):
    type: str
    message: str
    link: ExceptionLink
    raised_at: RawFrame | None

class RawEvaluation(TypedDict):
    result: RawVariable | None
    error: str | None
    output: str

class RawCapture(TypedDict):
    frames: list[CapturedFrame]
    focus: int
    locals: RawPage
    globals: list[RawVariable]
    exceptions: list[RawException]
    evaluations: NotRequired[list[RawEvaluation]]
    request: NotRequired[RawRequest]
    seen: NotRequired[Sighting]

PauseCause = Literal["max_pause", "liveness", "celery", "rq"]

class StoppedEvent(TypedDict):
    event: Literal["stopped"]
    stop: int
    thread: NativeThread
    reason: StopReason
    breakpoints: list[str]
    hits: NotRequired[dict[str, int]]
    stepped: bool
    capture: RawCapture
    returned: RawVariable | None
    unwound: str | None
    raised: RawVariable | None
    resumes_in: float
    cause: PauseCause
    overridden: PauseCause | None
    blocks_worker: bool

class ExpiredEvent(TypedDict):
    event: Literal["expired"]
    stop: int
    why: Literal["expired", "raised", "shutdown"]

class DrainingEvent(TypedDict):
    event: Literal["draining"]

class RanOnEvent(TypedDict):
    event: Literal["ran_on"]
    thread: NativeThread
    why: Literal["left", "liveness"]

class EvaluatedEvent(TypedDict):
    event: Literal["evaluated"]
    ticket: int
    result: RawVariable | None
    error: RemoteError | None
    output: str
    awaited: bool

class LoggedEvent(TypedDict):
    event: Literal["logged"]
    breakpoint: str
    text: str
    hit: NotRequired[int]

class CountedEvent(TypedDict):
    event: Literal["counted"]
    breakpoint: str
    hits: int
    dropped: int
    errors: int
    error: str

class SwitchedOffEvent(TypedDict):
    event: Literal["switched_off"]
    breakpoint: str
    reason: str

class CapturedEvent(TypedDict):
    event: Literal["captured"]
    probe: str
    capture: RawCapture

class SnapshotOffEvent(TypedDict):
    event: Literal["snapshot_off"]
    probe: str
    reason: str

class RecordedEvent(TypedDict):
    event: Literal["recorded"]
    probe: str
    recording: RawRecording

class PatchedEvent(TypedDict):
    event: Literal["patched"]
    texts: dict[str, str]

class PatchEndedEvent(TypedDict):
    event: Literal["patch_ended"]
    refusal: RawRefusal | None

class FaultedEvent(TypedDict):
    event: Literal["faulted"]
    diagnostic: str

AgentEvent = StoppedEvent | ExpiredEvent | DrainingEvent | RanOnEvent | EvaluatedEvent | LoggedEvent | CountedEvent | SwitchedOffEvent | CapturedEvent | SnapshotOffEvent | RecordedEvent | PatchedEvent | PatchEndedEvent | FaultedEvent

class BreakpointBinding(TypedDict):
    id: str
    line: NotRequired[int]
    error: NotRequired[RemoteError]

class BreakpointReport(TypedDict):
    reached: int
    false: int
    raised: int
    error: str
    elsewhere: NotRequired[int]
    loaded: bool
    copies: list[str]
    id: str
    blind_spots: list[str]

class ExceptionBreakpoint(TypedDict):
    id: str
    condition: str | None
    enabled: bool
    exception: str

class RawGroupFramesItem(TypedDict):
    name: str
    file: str
    line: int
    locals: NotRequired[RawPage]

WaitKind = Literal["lock", "semaphore", "thread", "task"]

class RawWait(TypedDict):
    kind: WaitKind
    name: str
    holders: list[str]
    in_cycle: bool
    waiter: NotRequired[str]

class RawGroup(TypedDict):
    names: list[str]
    count: int
    frames: list[RawGroupFramesItem]
    ident: NativeThread | None
    moved: int
    is_still: bool
    is_on_loop: bool
    cpu: float
    requests: list[str]
    waits: list[RawWait]
    blocks: int

class FoldedStacks(TypedDict):
    groups: list[RawGroup]
    omitted: int

class FollowedChildren(TypedDict):
    payload: str
    path: str
    any_program: bool
    wait: float | None

class Hello(TypedDict):
    python: str
    import_path: list[str]
    files: list[str]
    has_debugpy: bool
    patched: dict[str, str]
    diagnostics: list[str]

class LaunchSettings(TypedDict):
    kind: Literal["script", "module", "code", "pytest", "command", "child"]
    stop_on_entry: bool
    stop_at_failure: bool

class LineBreakpoint(TypedDict):
    id: str
    condition: str | None
    enabled: bool
    file: str
    line: int
    log_message: str | None

class LineReport(TypedDict):
    reached: int
    false: int
    raised: int
    error: str
    elsewhere: NotRequired[int]
    loaded: bool
    copies: list[str]

class PauseLimitsProbe(TypedDict):
    limit: float
    brief: float
    recovery: float

class PauseLimits(TypedDict):
    max_pause: float
    explicit: bool
    probe: PauseLimitsProbe | None

class RawGrowth(TypedDict):
    held_by: str
    type: str
    items: int
    added: int
    bytes: int | None
    limit: int | None
    is_own: bool

class RecorderSettings(TypedDict):
    roots: list[str]
    place: RemoteLine | None
    requests: RequestFilter
    only_raising: bool
    turns: int
    expires_in: float
    masked: bool

Resumption = Literal["continue", "over", "in", "out", "ignore"]

class SnapshotSettings(TypedDict):
    roots: list[str]
    places: list[RemoteLine]
    exception: str | None
    only_failing: bool
    condition: str | None
    expressions: list[str]
    hits: int
    room: int
    expires_in: float
    masked: bool
    requests: RequestFilter | None

class Survey(TypedDict):
    pid: int
    cwd: str
    python: str
    import_path: list[str]
    files: list[str]

class Tally(TypedDict):
    reached: int
    false: int
    raised: int
    error: str
    elsewhere: NotRequired[int]

class HelloMethod(Protocol):
    def __call__(self) -> Hello: ...

class StacksResult(TypedDict):
    threads: FoldedStacks
    tasks: FoldedStacks
    has_all_greenlets: bool

class StacksMethod(Protocol):
    def __call__(self, *, roots: list[str], with_locals: bool, masked: bool) -> StacksResult: ...

class WalkHeapResult(TypedDict):
    growth: list[RawGrowth]
    rss: int
    objects: int
    is_complete: bool

class WalkHeapMethod(Protocol):
    def __call__(self, *, roots: list[str], is_last: bool) -> WalkHeapResult: ...

class FindFunctionMethod(Protocol):
    def __call__(self, *, name: str) -> RemoteLine | None: ...

class CompileDebugpyMethod(Protocol):
    def __call__(self, *, owner: str, sources: dict[str, str], share: bool) -> str | None: ...

class AdoptDebugpyMethod(Protocol):
    def __call__(self, *, owner: str, shared: str) -> None: ...

class StartDebuggerMethod(Protocol):
    def __call__(self, *, owner: str, roots: list[str], limits: PauseLimits, masked: bool, just_my_code: bool, requests: RequestFilter | None) -> None: ...

class StartSnapshotMethod(Protocol):
    def __call__(self, *, probe: str, owner: str, settings: SnapshotSettings) -> None: ...

class FlushSnapshotMethod(Protocol):
    def __call__(self, *, probe: str) -> None: ...

class SnapshotReportResultLinesItem(TypedDict):
    reached: int
    false: int
    raised: int
    error: str
    elsewhere: NotRequired[int]
    loaded: bool
    copies: list[str]
    line: int

class SnapshotReportResult(TypedDict):
    lines: list[SnapshotReportResultLinesItem]
    raises: Tally
    requests: RequestTally | None
    traces: bool
    blind_spots: list[str]

class SnapshotReportMethod(Protocol):
    def __call__(self, *, probe: str) -> SnapshotReportResult: ...

class StartRecorderMethod(Protocol):
    def __call__(self, *, probe: str, owner: str, settings: RecorderSettings) -> None: ...

class RecorderReportResult(TypedDict):
    requests: RequestTally
    line: LineReport | None
    recorded: int
    missed: int
    unseen: int
    traces: bool

class RecorderReportMethod(Protocol):
    def __call__(self, *, probe: str, finish: bool) -> RecorderReportResult: ...

class AcceptedHostsMethod(Protocol):
    def __call__(self) -> list[str]: ...

class ExecMethod(Protocol):
    def __call__(self, *, code: str, timeout: float, masked: bool) -> RawEvaluation: ...

class ModifiedFilesMethod(Protocol):
    def __call__(self, *, roots: list[str]) -> list[str]: ...

class StartPatchMethod(Protocol):
    def __call__(self, *, owner: str, roots: list[str]) -> None: ...

class EndAnyPatchMethod(Protocol):
    def __call__(self) -> bool: ...

class OffMethod(Protocol):
    def __call__(self) -> None: ...

class AgentMethods(TypedDict):
    hello: HelloMethod
    stacks: StacksMethod
    walk_heap: WalkHeapMethod
    find_function: FindFunctionMethod
    compile_debugpy: CompileDebugpyMethod
    adopt_debugpy: AdoptDebugpyMethod
    start_debugger: StartDebuggerMethod
    start_snapshot: StartSnapshotMethod
    flush_snapshot: FlushSnapshotMethod
    snapshot_report: SnapshotReportMethod
    start_recorder: StartRecorderMethod
    recorder_report: RecorderReportMethod
    accepted_hosts: AcceptedHostsMethod
    exec: ExecMethod
    modified_files: ModifiedFilesMethod
    start_patch: StartPatchMethod
    end_any_patch: EndAnyPatchMethod
    off: OffMethod

class FollowChildrenMethod(Protocol):
    def __call__(self, *, settings: FollowedChildren) -> None: ...

class ExpectSuddenExitMethod(Protocol):
    def __call__(self) -> None: ...

class ReleaseMethod(Protocol):
    def __call__(self, *, launch: LaunchSettings | None) -> bool: ...

class StartupMethods(TypedDict):
    follow_children: FollowChildrenMethod
    expect_sudden_exit: ExpectSuddenExitMethod
    release: ReleaseMethod

class SetBreakpointsMethod(Protocol):
    def __call__(self, *, breakpoints: list[LineBreakpoint | ExceptionBreakpoint]) -> list[BreakpointBinding]: ...

class SkipHitsMethod(Protocol):
    def __call__(self, *, breakpoint: str, until: int | None, period: int) -> int: ...

class BreakpointReportsMethod(Protocol):
    def __call__(self) -> list[BreakpointReport]: ...

class ThreadsResultItem(TypedDict):
    thread: NativeThread
    name: str
    busy: bool

class ThreadsMethod(Protocol):
    def __call__(self) -> list[ThreadsResultItem]: ...

class PauseMethod(Protocol):
    def __call__(self, *, thread: NativeThread | None) -> NativeThread: ...

class CancelStepMethod(Protocol):
    def __call__(self, *, thread: NativeThread) -> None: ...

class DrainMethod(Protocol):
    def __call__(self) -> None: ...

class ResumeMethod(Protocol):
    def __call__(self, *, stop: int, how: Resumption, into_libraries: bool, until: int | None) -> None: ...

class VariablesMethod(Protocol):
    def __call__(self, *, stop: int, frame: int, scope: Literal["locals", "globals"], ref: int | None, start: int, count: int, masked: bool) -> RawPage: ...

class EvaluateMethod(Protocol):
    def __call__(self, *, stop: int, ticket: int, frame: int, expression: str, timeout: float, masked: bool) -> None: ...

class CompleteMethod(Protocol):
    def __call__(self, *, stop: int, frame: int, text: str) -> list[str]: ...

class DebuggerMethods(TypedDict):
    set_breakpoints: SetBreakpointsMethod
    skip_hits: SkipHitsMethod
    breakpoint_reports: BreakpointReportsMethod
    threads: ThreadsMethod
    pause: PauseMethod
    cancel_step: CancelStepMethod
    drain: DrainMethod
    resume: ResumeMethod
    variables: VariablesMethod
    evaluate: EvaluateMethod
    complete: CompleteMethod

class PreparePatchMethod(Protocol):
    def __call__(self, *, files: list[PatchFile]) -> PreparedPatch: ...

class CommitPatchMethod(Protocol):
    def __call__(self) -> None: ...

class DiscardPatchMethod(Protocol):
    def __call__(self) -> None: ...

class PatchMethods(TypedDict):
    prepare_patch: PreparePatchMethod
    commit_patch: CommitPatchMethod
    discard_patch: DiscardPatchMethod
