packs:
  shell:
    blocked_patterns: ${EXTRA_BLOCKED_PATTERNS:} # regular expressions, in any letter case
  files:
    folders: ${LOCAL_FILE_PATHS:} # besides workspace/ in the home
  fetch:
    allowed_hosts: ${FETCH_ALLOWED_HOSTS:} # private host or host:port names that may be fetched
    tainted_limit: 20 # links that a tainted conversation may follow unasked
