packs:
  shell:
    blocked_patterns: ${EXTRA_BLOCKED_PATTERNS:} # regular expressions, in any letter case
  files:
    folders: ${LOCAL_FILE_PATHS:} # besides workspace/ in the home
  fetch:
    allowed_hosts: ${FETCH_ALLOWED_HOSTS:} # private host or host:port names that may be fetched
    tainted_limit: 20 # links that a tainted conversation may follow unasked
  agents:
    personality: ${AGENT_PROFILE:plain} # plain, sardonic, or the NAME of personalities/NAME.md in the home
    autonomy: ${*_AGENT_AUTONOMY} # by agent, as in DEVOPS_AGENT_AUTONOMY; unset: as its file says
  example: # a pack to copy from
    enabled: false
    greeting: Hello
