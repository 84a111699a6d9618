# Famulus's defaults. Do not edit this copy: set the variable, in the environment or in a .env file, or put the lines
# that you want to change into config.yaml in your home (~/.famulus).
#
# ${NAME:default} takes the variable NAME if it is set, else the default; ${A|B:} takes the first of two names.
# Every channel and pack also takes `enabled: false`.

owner:
  name: ${OWNER_NAME:}
  email: ${OWNER_EMAIL:}
  phone: ${OWNER_PHONE:}
  timezone: ${OWNER_TIMEZONE:} # empty: this machine's
  preferred_channel: ${OWNER_PREFERRED_CHANNEL:} # for questions and notices; empty: telegram, email, then sms

agent:
  name: ${AGENT_NAME:Famulus}
  description: ${AGENT_DESCRIPTION:a personal assistant}
  verbose: ${FAMULUS_VERBOSE|BABYAGI_VERBOSE:light} # tool activity in chat: off, light or deep

server:
  host: ${FAMULUS_HOST:127.0.0.1}
  port: ${FAMULUS_PORT:5000}
  api_token: ${FAMULUS_API_TOKEN|BABYAGI_API_TOKEN:} # empty: one is made, and kept in the home
  database_url: ${FAMULUS_DATABASE_URL:} # postgresql://… for several machines; empty: SQLite in the home
  log_level: ${LOG_LEVEL:info}

models:
  provider: ${LLM_PROVIDER:} # empty: the first provider below that has a key or an address
  # A model is PROVIDER/NAME, and a comma list is a fallback chain. An empty role takes the agent's model; with that
  # empty too, it takes the provider's `model` or `fast_model`.
  roles:
    agent:
      model: ${AGENT_MODEL|DEFAULT_MODEL:}
      max_tokens: 8192
    fast: # summaries and small jobs
      model: ${FAST_MODEL:}
      max_tokens: 2048
    memory: # extraction; empty: the fast model
      model: ${MEMORY_MODEL:}
      max_tokens: 4096
    coding:
      model: ${CODING_MODEL:}
      max_tokens: 16384
  providers: # any other that litellm names works too, with its usual variables
    anthropic:
      api_key: ${ANTHROPIC_API_KEY:}
      base_url: ${ANTHROPIC_BASE_URL:}
      model: ${ANTHROPIC_MODEL_NAME:claude-sonnet-5-5}
      fast_model: claude-haiku-5-5
    openai:
      api_key: ${OPENAI_API_KEY:}
      base_url: ${OPENAI_BASE_URL:}
      model: ${OPENAI_MODEL_NAME:gpt-6.2-sol}
      fast_model: gpt-6-luna
    kilo:
      api_key: ${KILO_API_KEY:}
      base_url: ${KILO_BASE_URL:https://api.kilo.ai/api/gateway}
      model: ${KILO_MODEL_NAME:anthropic/claude-sonnet-4.5}
      fast_model: anthropic/claude-haiku-4.5
    openrouter:
      api_key: ${OPENROUTER_API_KEY:}
      base_url: ${OPENROUTER_BASE_URL:https://openrouter.ai/api/v1}
      model: ${OPENROUTER_MODEL_NAME:openai/gpt-6.2-sol}
      fast_model: openai/gpt-6-luna
    deepseek:
      api_key: ${DEEPSEEK_API_KEY:}
      base_url: ${DEEPSEEK_BASE_URL:https://api.deepseek.com}
      model: ${DEEPSEEK_MODEL_NAME:deepseek-flash}
    ollama:
      base_url: ${OLLAMA_BASE_URL:}
      model: ${OLLAMA_MODEL_NAME:auto} # auto: the first that the server lists
    lmstudio:
      base_url: ${LMSTUDIO_BASE_URL:}
      model: ${LMSTUDIO_MODEL_NAME:auto}
    chatgpt: # a ChatGPT subscription, after `famulus login`
      base_url: ${CHATGPT_API_BASE:}
      model: ${CHATGPT_MODEL_NAME:gpt-6.2-sol}
      fast_model: gpt-6-luna
    local: # the built-in model, from huggingface.co
      model: ${LOCAL_MODEL_NAME:Qwen/Qwen3-1.7B, HuggingFaceTB/SmolLM2-1.7B-Instruct}
  compatible: openai, kilo, openrouter, deepseek, ollama, lmstudio # reached directly at their base_url
  # Speech to text: PROVIDER/NAME, or local/SIZE with the voice extra. Empty: openai/whisper-1 with its key, else local/base.
  transcription: ${TRANSCRIPTION_MODEL:}
  first_token_seconds: ${MODEL_FIRST_TOKEN_SECONDS:120}
  idle_seconds: ${MODEL_IDLE_SECONDS:90}
  attempts: 3 # for each model, on 429, 5xx and broken connections
  dump_requests: ${FAMULUS_DUMP_REQUESTS:false} # writes each request, in plain text, to dumps/ in the home

limits:
  steps: ${MAX_STEPS:25} # tool steps in one turn
  result_chars: 8000 # of a tool's result in the prompt; the model can read on
  window_chars: 60000 # of history in the prompt; beyond it, old turns are summarised
  tool_seconds: 120
  stop_seconds: 8 # for turns to end after SIGTERM

permissions:
  autonomy: ${AGENT_AUTONOMY:supervised} # read_only, supervised or autonomous
  approval_timeouts: ${APPROVAL_TIMEOUTS:WRITE_HIGH=86400,EXECUTE=3600,DESTRUCTIVE=600} # seconds until denial
  taint_minutes: 30 # of the owner's silence, after which untrusted text is set aside

spending:
  max_daily_cost: ${MAX_DAILY_COST:5} # dollars
  background_share: 0.7 # background work stops at this share of the cap
  stranger_share: 0.05
  require_approval: ${SPENDING_REQUIRE_APPROVAL:true} # for a paid tool that costs more than the limit below
  auto_approve_limit: ${SPENDING_AUTO_APPROVE_LIMIT:0}

recall:
  automatic_chars: 2000 # of memories beside each message; 0 turns automatic recall off

channels: {}

packs: {}
