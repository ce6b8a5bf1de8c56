import logging
import os
import traceback


def report(method, path):
    style = os.environ["LOG"]
    log = logging.getLogger("clinic")
    handler = logging.StreamHandler()
    if style.startswith("loguru"):
        from loguru import logger

        logger.remove()
        logger.add(handler.stream, serialize=style == "loguru-json", backtrace=False)
        return logger.exception(f"{method} {path} failed")
    if style.startswith("structlog"):
        import structlog
        from structlog import processors as p
        from structlog.tracebacks import ExceptionDictTransformer

        boxes = structlog.dev.RichTracebackFormatter(None, width=70, max_frames=4, extra_lines=0, locals_max_length=2)
        tails = {
            "structlog-logfmt": [p.format_exc_info, p.LogfmtRenderer()],
            "structlog-kv": [p.format_exc_info, p.KeyValueRenderer()],
            "structlog-dict": [p.ExceptionRenderer(ExceptionDictTransformer(show_locals=False)), p.JSONRenderer()],
            "structlog-console": [structlog.dev.ConsoleRenderer(colors=False, exception_formatter=boxes)],
        }
        structlog.configure([p.add_log_level, p.TimeStamper("iso"), *tails[style]])
        return structlog.get_logger().exception("request_failed", method=method, path=path)
    if style == "rich":
        from rich.logging import RichHandler

        handler = RichHandler(rich_tracebacks=True, tracebacks_extra_lines=0, tracebacks_max_frames=8)
    elif style == "rich-plain":
        from rich.logging import RichHandler

        handler = RichHandler()
    elif style == "ecs":
        import ecs_logging

        handler.setFormatter(ecs_logging.StdlibFormatter())
    elif style == "otel":
        from opentelemetry.sdk._logs import LoggerProvider, LoggingHandler, export

        provider = LoggerProvider()
        provider.add_log_record_processor(export.SimpleLogRecordProcessor(export.ConsoleLogRecordExporter()))
        handler = LoggingHandler(logger_provider=provider)
    elif style == "json":
        from pythonjsonlogger.json import JsonFormatter

        handler.setFormatter(JsonFormatter(exc_info_as_array=True))
    elif style == "lines":
        handler.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(levelname)s %(message)s"))
    log.handlers = [handler]
    if style == "lines":
        for line in traceback.format_exc().splitlines():
            log.error(line)
    elif style != "none":
        log.exception("%s %s failed", method, path)
