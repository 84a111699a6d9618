packs:
  code:
    seconds: ${SANDBOX_SECONDS:30} # for one run in an offline sandbox
    megabytes: ${SANDBOX_MEGABYTES:512}
    python: ${SANDBOX_PYTHON:} # under bubblewrap; empty: the one that Famulus runs on
    node: ${SANDBOX_NODE:node} # TypeScript needs 22.6 or newer
    e2b:
      api_key: ${E2B_API_KEY:}
      api_url: ${E2B_API_URL:https://api.e2b.app}
      sandbox_url: ${E2B_SANDBOX_URL:} # empty: the address that E2B gives each machine
      seconds: 300
      cost: 0.01 # dollars counted for a run; an estimate
  toolmaker: # for one run of a created tool
    seconds: ${SANDBOX_SECONDS:30}
    megabytes: ${SANDBOX_MEGABYTES:512}
  skills:
    mode: ${ANSWER_SKILL:auto} # until /skill is used in a conversation: auto, off or a skill's name
    allowed_hosts: ${FETCH_ALLOWED_HOSTS:} # private hosts that a skill may be learned from
  mcp:
    connect_seconds: ${MCP_CONNECT_SECONDS:25}
    call_seconds: ${MCP_CALL_SECONDS:120}
    variables: {} # what mcp.json may refer to by name
