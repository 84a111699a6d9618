packs:
  imports:
    paths: # what `famulus import KIND` and /refresh_memory read; these are only ever read
      obsidian: ${OBSIDIAN_VAULT_PATH:}
      chatgpt: ${CHATGPT_EXPORT_PATH:}
      claude: ${CLAUDE_EXPORT_PATH:}
      openclaw: ${OPENCLAW_EXPORT_PATH:}
      # The rest are of the kind `memories`.
      openclaw_workspace: ${OPENCLAW_WORKSPACE_PATH:}
      openclaw_sessions: ${OPENCLAW_SESSIONS_PATH:}
      claude_projects: ${CLAUDE_PROJECTS_PATH:}
      claude_project_memory: ${CLAUDE_PROJECT_MEMORY_PATH:}
      claude_global: ${CLAUDE_GLOBAL_PATH:}
      codex_projects: ${CODEX_PROJECTS_PATH:}
    # Where `famulus import memories` looks when none of those is set.
    usual_places: ${IMPORT_USUAL_PLACES:~/.openclaw, ~/clawd, ~/.claude, ~/.codex}
    upload_gigabytes: ${IMPORT_UPLOAD_GIGABYTES:10}
    summaries: # of very long files, with --summarise
      command: ${APFEL_CLI_PATH:} # given a prompt as its last argument and the text as input; empty: the fast model
      sources: ${APFEL_SUMMARY_SOURCES:} # names under `paths` that are always summarised
      min_chars: ${APFEL_SUMMARY_MIN_CHARS:20000}
      chunk_chars: ${APFEL_SUMMARY_CHUNK_CHARS:8000}
      max_chunks: ${APFEL_SUMMARY_MAX_CHUNKS:12}
      seconds: ${APFEL_SUMMARY_TIMEOUT_SECONDS:120}
      model_fallback: ${APFEL_LLM_FALLBACK_ON_UNSUPPORTED_LANGUAGE:true} # when the command fails
