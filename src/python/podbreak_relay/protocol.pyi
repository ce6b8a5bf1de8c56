# Generated from src/link/protocol.ts by `npm run protocol`. That file says what each name means.

from typing import Literal, NotRequired, Protocol, TypedDict

class RemoteError(TypedDict):
    code: str
    message: str
    hint: str
    blocker: NotRequired[str]
    diagnostics: NotRequired[list[str]]

class Caller(TypedDict):
    ticket: int
    pid: int

class CompiledFunction(TypedDict):
    name: str
    line: int
    reads: dict[str, list[str]]

class FileHash(TypedDict):
    real: str
    digest: str
    compiled: NotRequired[bool]

class ListeningSocket(TypedDict):
    host: str
    port: int
    inode: int

class Outline(TypedDict):
    name: str
    functions: list[CompiledFunction]

OutputStream = Literal["stdout", "stderr"]

class RawProcess(TypedDict):
    pid: int
    ppid: int
    uid: int
    started: int
    name: str
    argv: list[str]
    catches: list[int]
    ignores: list[int]
    exe: str
    cwd: str
    libpython: str
    env: dict[str, str]
    files: list[str]
    sockets: list[int]

class ProcessTableRelay(TypedDict):
    exe: str
    version: str
    uid: int
    cwd: str

class ProcessTable(TypedDict):
    processes: list[RawProcess]
    relay: ProcessTableRelay

class StartupHook(TypedDict):
    payload: str
    path: str

class OutputEvent(TypedDict):
    event: Literal["output"]
    stream: OutputStream
    text: str

class ExitedEvent(TypedDict):
    event: Literal["exited"]
    exit_code: int

class CaughtUpEvent(TypedDict):
    event: Literal["caught_up"]

SupervisorMessage = OutputEvent | ExitedEvent | CaughtUpEvent

class ProcessesMethod(Protocol):
    def __call__(self, *, root_pid: int | None) -> ProcessTable: ...

class FingerprintMethod(Protocol):
    def __call__(self, *, root_pid: int | None) -> str: ...

class PatchedMethod(Protocol):
    def __call__(self, *, pids: list[int]) -> list[int]: ...

class SweepResultItem(TypedDict):
    pid: int
    ended: bool

class SweepMethod(Protocol):
    def __call__(self) -> list[SweepResultItem]: ...

class UncheckedLimitsMethod(Protocol):
    def __call__(self, *, pids: list[int]) -> list[Literal["memory", "pids"]]: ...

class ProcessMethods(TypedDict):
    processes: ProcessesMethod
    fingerprint: FingerprintMethod
    patched: PatchedMethod
    sweep: SweepMethod
    unchecked_limits: UncheckedLimitsMethod

class SitePackagesResult(TypedDict):
    folders: list[str]
    debugpy_version: str | None

class SitePackagesMethod(Protocol):
    def __call__(self, *, prefixes: list[str], version: str) -> SitePackagesResult: ...

class HashMethod(Protocol):
    def __call__(self, *, paths: list[str]) -> list[FileHash | None]: ...

class OutlinesMethod(Protocol):
    def __call__(self, *, paths: list[str]) -> list[Outline | None]: ...

class ReadMethod(Protocol):
    def __call__(self, *, path: str) -> str | None: ...

class ListMethod(Protocol):
    def __call__(self, *, root: str) -> list[str]: ...

class DebugpyLogsResultItem(TypedDict):
    path: str
    text: str

class DebugpyLogsMethod(Protocol):
    def __call__(self, *, folder: str, tail: int) -> list[DebugpyLogsResultItem]: ...

class FileMethods(TypedDict):
    site_packages: SitePackagesMethod
    hash: HashMethod
    outlines: OutlinesMethod
    read: ReadMethod
    list: ListMethod
    debugpy_logs: DebugpyLogsMethod

class ListenersMethod(Protocol):
    def __call__(self) -> list[ListeningSocket]: ...

class DialMethod(Protocol):
    def __call__(self, *, port: int, channel: int) -> None: ...

class NetworkMethods(TypedDict):
    listeners: ListenersMethod
    dial: DialMethod

class CheckMethod(Protocol):
    def __call__(self, *, pid: int) -> None: ...

class CheckChildMethod(Protocol):
    def __call__(self, *, pid: int, others: int) -> None: ...

class InjectMethod(Protocol):
    def __call__(self, *, pid: int, source: str, timeout: float) -> None: ...

class SupplyAgentMethod(Protocol):
    def __call__(self, *, digest: str, bundle: str) -> None: ...

class InviteMethod(Protocol):
    def __call__(self, *, channel: int) -> str: ...

class AdmitMethod(Protocol):
    def __call__(self, *, channel: int, pid: int, timeout: float) -> None: ...

class WithdrawMethod(Protocol):
    def __call__(self, *, channel: int) -> None: ...

class EnterMethod(Protocol):
    def __call__(self, *, channel: int, pid: int, payload: str, borrow_timeout: float, timeout: float) -> None: ...

class InjectionMethods(TypedDict):
    check: CheckMethod
    check_child: CheckChildMethod
    inject: InjectMethod
    supply_agent: SupplyAgentMethod
    invite: InviteMethod
    admit: AdmitMethod
    withdraw: WithdrawMethod
    enter: EnterMethod

class CheckSpyMethod(Protocol):
    def __call__(self, *, pid: int, is_native: bool) -> str: ...

class LoadSpyMethod(Protocol):
    def __call__(self, *, offset: int, piece: str) -> None: ...

class RunSpyResult(TypedDict):
    output: str
    remarks: str
    cpu_seconds: float

class RunSpyMethod(Protocol):
    def __call__(self, *, pid: int, arguments: list[str], is_native: bool, timeout: int) -> RunSpyResult: ...

class SpyMethods(TypedDict):
    check_spy: CheckSpyMethod
    load_spy: LoadSpyMethod
    run_spy: RunSpyMethod

class OpenStartupSocketMethod(Protocol):
    def __call__(self, *, startup: str, payload: str, digest: str, python: str | None, wait: float | None) -> StartupHook: ...

class NextCallerMethod(Protocol):
    def __call__(self, *, timeout: float) -> Caller | None: ...

class AcceptCallerMethod(Protocol):
    def __call__(self, *, ticket: int, channel: int, others: int | None) -> None: ...

class RejectCallerMethod(Protocol):
    def __call__(self, *, ticket: int) -> None: ...

class LocateResult(TypedDict):
    paths: list[Literal["program", "file", "folder"] | None]
    own: str

class LocateMethod(Protocol):
    def __call__(self, *, paths: list[str], cwd: str) -> LocateResult: ...

class LaunchMethod(Protocol):
    def __call__(self, *, channel: int, command: list[str], cwd: str, base_env: dict[str, str] | None, env: dict[str, str], stdin: str) -> None: ...

class LaunchMethods(TypedDict):
    open_startup_socket: OpenStartupSocketMethod
    next_caller: NextCallerMethod
    accept_caller: AcceptCallerMethod
    reject_caller: RejectCallerMethod
    locate: LocateMethod
    launch: LaunchMethod
