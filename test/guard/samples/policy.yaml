allow: execute
default: allow
tools:
  debugpy_pause:
    action: deny
    reason: Pausing is for the on-call engineer.
  debugpy_logs:
    rate_limit: 10/minute
  debugpy_dap_request: allow
effects:
  execute:
    action: approve
    reason: This runs code in staging.
targets: [deploy/shop, compose/api, container/shop-*]
namespaces: [staging, review-*]
contexts: [staging]
sources: [/home/ann/src]
