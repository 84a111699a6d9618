packs:
  graph:
    background_extraction: ${BACKGROUND_EXTRACTION:true} # the memory model reads new text
    extraction_interval: ${EXTRACTION_INTERVAL:60} # seconds that new text waits, to be read in one batch
    core_memory_auto_update: ${CORE_MEMORY_AUTO_UPDATE:true} # it may add to core memory, from your own words
    summary_after: 10 # changes before a leaf of the summary tree is written again
  core_memory:
    context_file_chars: 2000 # of each file in context/
    letta:
      enabled: ${LETTA_ENABLED:false}
      base_url: ${LETTA_BASE_URL:http://localhost:8283}
      api_key: ${LETTA_API_KEY:}
      agent_id: ${LETTA_AGENT_ID:}
      interval: 300 # seconds between looks for changes made there
  palace:
    folder: ${PALACE_DIR:} # empty: no notes until `famulus palace`, which uses palace/ in the home
