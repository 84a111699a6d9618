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
  # An ONNX model on huggingface.co or in a folder, or a provider's (openai/text-embedding-3-small); off: words alone
  embedding_model: ${EMBEDDING_MODEL:Xenova/all-MiniLM-L6-v2}
  least_similarity: 0.42 # the cosine at which a memory that shares no word with a message still rides beside it

encryption:
  database_key: ${DB_ENCRYPTION_KEY:} # encrypts the SQLite database at the next start; without it, nothing can be read
  backup_key: ${BACKUP_ENCRYPTION_KEY:} # for archives; empty: the database's key

channels:
  email: # on with an AgentMail key, or else with an IMAP host
    poll_interval: ${EMAIL_POLL_INTERVAL:60} # seconds
    agentmail:
      api_key: ${AGENTMAIL_API_KEY:}
      inbox_id: ${AGENTMAIL_INBOX_ID:} # empty: an inbox is created on first use
      base_url: ${AGENTMAIL_API_URL:https://api.agentmail.to}
      webhook_secret: ${AGENTMAIL_WEBHOOK_SECRET:} # empty: polling only
    account:
      address: ${EMAIL_ADDRESS:}
      username: ${EMAIL_USERNAME:} # empty: the address
      password: ${EMAIL_PASSWORD:}
      imap:
        host: ${IMAP_HOST:}
        port: ${IMAP_PORT:993}
        security: ${IMAP_SECURITY:} # tls or starttls; empty: tls on ports 993 and 465
      smtp:
        host: ${SMTP_HOST|IMAP_HOST:}
        port: ${SMTP_PORT:587}
        security: ${SMTP_SECURITY:}
      folder: ${IMAP_FOLDER:INBOX}
      ca_file: ${EMAIL_CA_FILE:} # a PEM file, for servers with a certificate of their own making
      dns_server: ${EMAIL_DNS_SERVER:} # for DKIM keys; empty: this machine's
    replies_per_thread: 30 # a day; it ends a loop between two robots
    external_policy:
      respond_to_unknown: ${EMAIL_RESPOND_TO_UNKNOWN:true}
      consult_owner_threshold: ${EMAIL_CONSULT_OWNER_THRESHOLD:medium} # low, medium or high: the least that is passed on
      replies_per_sender: 5 # a day
      replies_in_all: 50 # a day

  sms: # SMS and iMessage, through Sendblue
    api_key: ${SENDBLUE_API_KEY:}
    api_secret: ${SENDBLUE_API_SECRET:}
    phone_number: ${SENDBLUE_PHONE_NUMBER:} # the assistant's line
    webhook_secret: ${SENDBLUE_WEBHOOK_SECRET:} # empty: the webhook is off, and polling serves
    api_url: ${SENDBLUE_API_URL:https://api.sendblue.co}
    stranger_reply: ${SMS_STRANGER_REPLY:} # a fixed text for strangers, once a day each; empty: no reply
    poll_interval: ${SMS_POLL_INTERVAL:5} # seconds
    send_interval: ${SMS_SEND_INTERVAL:1} # seconds between two texts; Sendblue takes one a second

  telegram:
    bot_token: ${TELEGRAM_BOT_TOKEN|TELEGRAM_BOT_API_KEY|TELEGRAM_BOT_TOKEN_FRAKIR:} # from @BotFather
    owner_id: ${TELEGRAM_OWNER_ID|TELEGRAM_USER_ID:} # empty: the owner pairs. In a comma list, the others are members
    allowed_chat_ids: ${TELEGRAM_ALLOWED_CHAT_IDS:} # if set, every other chat is ignored
    api_url: ${TELEGRAM_API_URL:https://api.telegram.org}
    webhook_url: ${TELEGRAM_WEBHOOK_URL:} # https://HOST/webhooks/telegram; empty: polling
    webhook_secret: ${TELEGRAM_WEBHOOK_SECRET:}

  voice: # the microphone; it needs the `voice` extra
    enabled: ${VOICE_ENABLED:false}
    wake_word: ${VOICE_WAKE_WORD:hey assistant}
    wake_model: ${VOICE_WAKE_MODEL:local/tiny} # it hears all that is said in the room, so keep it on this machine
    device: ${VOICE_DEVICE:} # part of a microphone's name; empty: the system's
    silence_seconds: 1.0 # the pause that ends an utterance
    loudness: 300 # the least that counts as speech, out of 32767
    speak: ${VOICE_SPEAK:true} # read replies aloud

packs:
  agents:
    personality: ${AGENT_PROFILE:plain} # plain, sardonic, or the NAME of personalities/NAME.md in the home
    autonomy: ${*_AGENT_AUTONOMY} # by agent, as in DEVOPS_AGENT_AUTONOMY; unset: as its file says

  automations:
    daily_stats: # a report that code writes; emailed, or sent on the preferred channel
      enabled: ${DAILY_STATS_REPORT:false}
      when: ${DAILY_STATS_TIME:daily at 8am}
    self_improvement: # the model proposes one skill, schedule or question
      enabled: ${DAILY_SELF_IMPROVEMENT:false}
      when: ${DAILY_SELF_IMPROVEMENT_TIME:daily at 10am}
    self_improvement_budget_usd: 0.25

  business: # a time of `off` leaves that schedule out
    briefing_time: ${BRIEFING_TIME:weekdays at 7am}
    review_time: ${WEEKLY_REVIEW_TIME:every Friday at 4pm}

  calendar: # over CalDAV if it has a URL, or else Google Calendar through Composio
    caldav:
      url: ${CALDAV_URL:} # of the server, or of one calendar
      username: ${CALDAV_USERNAME:}
      password: ${CALDAV_PASSWORD:}
      calendars: ${CALDAV_CALENDARS:} # names; new events go into the first. Empty: all
    composio:
      api_key: ${COMPOSIO_API_KEY:}
      base_url: ${COMPOSIO_BASE_URL:https://backend.composio.dev}
      user_id: ${COMPOSIO_USER_ID:default}
    day_start: ${WORKDAY_START:09:00} # free time is looked for between these
    day_end: ${WORKDAY_END:17:00}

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

  coder:
    github:
      token: ${GITHUB_TOKEN:}
      api_url: ${GITHUB_API_URL:https://api.github.com}
    git_url: ${GITHUB_SERVER_URL:https://github.com}
    sandbox: ${CODER_SANDBOX:true} # false: each command asks, and runs on the host
    test_command: ${CODER_TEST_COMMAND:python3 -m pytest -q} # for a project with no `test:` line
    command_seconds: ${CODER_COMMAND_SECONDS:600}
    answer_seconds: ${CODER_ANSWER_SECONDS:600} # how long its questions wait
    budget: ${CODER_BUDGET:2} # dollars for a job
    steps: ${CODER_STEPS:60}

  composio:
    api_key: ${COMPOSIO_API_KEY:}
    base_url: ${COMPOSIO_BASE_URL:https://backend.composio.dev}
    user_id: ${COMPOSIO_USER_ID:default} # whose connected accounts are used

  computer:
    display: ${DISPLAY|WAYLAND_DISPLAY:} # for screenshots on Linux
    stoppable: ${PKILL_ALLOWED:apfel, openclaw, openclaw-gateway} # the programs that /pkill may stop

  core_memory:
    context_file_chars: 2000 # of each file in context/
    letta:
      enabled: ${LETTA_ENABLED:false}
      base_url: ${LETTA_BASE_URL:http://localhost:8283}
      api_key: ${LETTA_API_KEY:}
      agent_id: ${LETTA_AGENT_ID:}
      interval: 300 # seconds between looks for changes made there

  delegation:
    models: ${SUBAGENT_MODELS:} # that ask_model may use besides the roles' own; the first is its default
    openclaw:
      program: ${OPENCLAW_CLI_PATH:} # empty: openclaw, if it is on the PATH
      agent: ${OPENCLAW_AGENT_ID:}
      local: ${OPENCLAW_LOCAL:false} # true runs without its Gateway, and fails while one is running
      seconds: ${OPENCLAW_TIMEOUT_SECONDS:600}

  devops:
    github:
      token: ${GITHUB_TOKEN:}
      api_url: ${GITHUB_API_URL:https://api.github.com}
    railway:
      program: ${RAILWAY_PROGRAM:railway}
      token: ${RAILWAY_TOKEN:} # of one project; with neither token, that of `railway login`
      api_token: ${RAILWAY_API_TOKEN:} # of the account
    digest_time: ${DEVOPS_DIGEST_TIME:weekdays at 9am}
    health_time: ${DEVOPS_HEALTH_TIME:hourly}
    stale_days: ${STALE_BRANCH_DAYS:30}

  example: # a pack to copy from
    enabled: false
    greeting: Hello

  fetch:
    allowed_hosts: ${FETCH_ALLOWED_HOSTS:} # private host or host:port names that may be fetched
    tainted_limit: 20 # links that a tainted conversation may follow unasked

  files:
    folders: ${LOCAL_FILE_PATHS:} # besides workspace/ in the home

  github:
    github:
      token: ${GITHUB_TOKEN:}
      api_url: ${GITHUB_API_URL:https://api.github.com}
    when: ${GITHUB_POLL_TIME:every 1m}
    describe: ${GITHUB_DESCRIBE:true}
    review: ${GITHUB_REVIEW:true}
    fix_attempts: ${GITHUB_FIX_ATTEMPTS:3} # for one pull request; 0 turns fixing off
    daily_forks: ${GITHUB_DAILY_FORKS:10} # heads from forks that a model reads in a day

  graph:
    background_extraction: ${BACKGROUND_EXTRACTION:true} # the memory model reads new text
    extraction_interval: ${EXTRACTION_INTERVAL:60} # seconds that new text waits, to be read in one batch
    core_memory_auto_update: ${CORE_MEMORY_AUTO_UPDATE:true} # it may add to core memory, from your own words
    summary_after: 10 # changes before a leaf of the summary tree is written again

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

  integrations:
    services: # `cost` is the dollars counted for a call: an estimate, so set it to your plan's price
      peopledatalabs:
        key: ${PEOPLEDATALABS_API_KEY:}
        url: ${PEOPLEDATALABS_API_URL:https://api.peopledatalabs.com/v5}
        cost: 0.3
      voilanorbert:
        key: ${VOILANORBERT_API_KEY:}
        url: ${VOILANORBERT_API_URL:https://api.voilanorbert.com/2018-01-08}
        cost: 0.05
      hunter:
        key: ${HUNTER_API_KEY:}
        url: ${HUNTER_API_URL:https://api.hunter.io/v2}
        cost: 0.03
      happenstance:
        key: ${HAPPENSTANCE_API_KEY:}
        url: ${HAPPENSTANCE_API_URL:https://api.happenstance.ai/v1}
        cost: 0.4
      exa:
        key: ${EXA_API_KEY:}
        url: ${EXA_API_URL:https://api.exa.ai}
        cost: 0.01
      x:
        key: ${X_API_BEARER_TOKEN:}
        url: ${X_READ_API_URL:https://api.x.com/2}
        cost: 0.005 # for each post
      github:
        key: ${GITHUB_TOKEN:}
        url: ${GITHUB_API_URL:https://api.github.com}
      runway:
        key: ${RUNWAY_API_KEY:}
        url: ${RUNWAY_API_URL:https://api.dev.runwayml.com/v1}
        cost: 0.12 # for each image, or second of video
      elevenlabs:
        key: ${ELEVENLABS_API_KEY:}
        url: ${ELEVENLABS_API_URL:https://api.elevenlabs.io}
        cost: 0.2 # for 1,000 characters
      videodb:
        key: ${VIDEODB_API_KEY:}
        url: ${VIDEODB_API_URL:https://api.videodb.io}
        cost: 0.25 # for an upload; a search counts a hundredth of it
      godaddy:
        key: ${GODADDY_API_KEY:}
        secret: ${GODADDY_API_SECRET:}
        url: ${GODADDY_API_URL:https://api.godaddy.com/v1}
      shopify:
        store: ${SHOPIFY_STORE_DOMAIN:}
        key: ${SHOPIFY_ACCESS_TOKEN:} # or, for an app made since 2026, the two below
        client_id: ${SHOPIFY_CLIENT_ID:}
        secret: ${SHOPIFY_CLIENT_SECRET:}
        url: ${SHOPIFY_API_URL:https://STORE.myshopify.com}
      printful:
        key: ${PRINTFUL_API_KEY:}
        store: ${PRINTFUL_STORE_ID:} # for a token that covers several stores
        url: ${PRINTFUL_API_URL:https://api.printful.com}

  jobs:
    concurrency: ${MAX_CONCURRENT_OBJECTIVES:3} # objectives and scheduled tasks that run at once
    retries: ${OBJECTIVE_RETRIES:3} # after 30 seconds, 2 minutes, 8 minutes…
    budget_usd: ${OBJECTIVE_BUDGET:1} # for each run of a task that names none
    per_turn: 10 # jobs that one turn may make
    per_member: 100 # live reminders of each member or group
    quiet_hours: # they hold back what you did not ask for, unless a window allows its kind
      enabled: ${QUIET_HOURS_ENABLED:false}
      morning:
        start: ${QUIET_HOURS_MORNING_START:07:00}
        end: ${QUIET_HOURS_MORNING_END:09:30}
        allowed: ${QUIET_HOURS_MORNING_ALLOWED:wellbeing-nudge}
      evening:
        start: ${QUIET_HOURS_EVENING_START:19:30}
        end: ${QUIET_HOURS_EVENING_END:07:00}
        allowed: ${QUIET_HOURS_EVENING_ALLOWED:wellbeing-nudge,emergency}
      emergency_keywords: ${EMERGENCY_KEYWORDS:server_down,security,data_loss,payment_failure} # in a job's kind

  mailbox: # your own mail: over IMAP if it has a host, or else Gmail through Composio
    account:
      address: ${MAILBOX_ADDRESS|OWNER_EMAIL:}
      username: ${MAILBOX_USERNAME:} # empty: the address
      password: ${MAILBOX_PASSWORD:}
      imap:
        host: ${MAILBOX_IMAP_HOST:}
        port: ${MAILBOX_IMAP_PORT:993}
        security: ${MAILBOX_IMAP_SECURITY:} # tls or starttls; empty: tls on ports 993 and 465
      smtp:
        host: ${MAILBOX_SMTP_HOST|MAILBOX_IMAP_HOST:}
        port: ${MAILBOX_SMTP_PORT:587}
        security: ${MAILBOX_SMTP_SECURITY:}
      folder: ${MAILBOX_FOLDER:INBOX}
      ca_file: ${MAILBOX_CA_FILE:} # a PEM file, for servers with a certificate of their own making
      dns_server: ""
    composio:
      api_key: ${COMPOSIO_API_KEY:}
      base_url: ${COMPOSIO_BASE_URL:https://backend.composio.dev}
      user_id: ${COMPOSIO_USER_ID:default}
    urgent_senders: ${MAILBOX_URGENT_SENDERS:} # addresses or domains
    urgent_words: ${MAILBOX_URGENT_WORDS:urgent,asap,deadline,overdue,action required,final notice} # in a subject

  mcp:
    connect_seconds: ${MCP_CONNECT_SECONDS:25}
    call_seconds: ${MCP_CALL_SECONDS:120}
    variables: {} # what mcp.json may refer to by name

  meetings:
    api_key: ${RECALL_API_KEY:}
    region: ${RECALL_REGION:us-west-2} # that of the account
    base_url: ${RECALL_API_URL:https://REGION.recall.ai/api/v1}
    webhook_secret: ${RECALL_WEBHOOK_SECRET:} # empty: /webhooks/recall is off, and polling serves
    bot_name: ${RECALL_BOT_NAME:} # empty: the assistant's name
    transcriber: ${RECALL_TRANSCRIBER:meeting_captions} # or recallai_streaming, which costs more
    poll_seconds: ${RECALL_POLL_INTERVAL:60} # only while a bot is in a call
    cost: 0.5 # dollars counted for a meeting; an estimate

  newsletter: # off until `/agents enable newsletter`
    title: ${NEWSLETTER_TITLE:AI news}
    when: ${NEWSLETTER_SCHEDULE:hourly}
    stories: ${NEWSLETTER_STORIES:5} # the most in an issue, from 3 to 10
    # What makes an item relevant; `any` takes everything.
    topics: ${NEWSLETTER_TOPICS:AI,LLM,GPT,model,agent,agentic,reasoning,machine learning,reinforcement learning,neural,transformer,diffusion,multimodal,inference,training,fine-tuning,benchmark,dataset,open weights,robot,GPU}
    sources:
      builtin: ${NEWSLETTER_SOURCES:arxiv,huggingface,reddit,techcrunch} # or none
      feeds: ${NEWSLETTER_FEEDS:} # further RSS or Atom addresses
      allowed_hosts: ${FETCH_ALLOWED_HOSTS:} # private hosts that a feed may redirect to
      arxiv_categories: ${NEWSLETTER_ARXIV_CATEGORIES:cs.AI,cs.LG,cs.CL}
      subreddits: ${NEWSLETTER_SUBREDDITS:MachineLearning,LocalLLaMA}
      arxiv_url: ${ARXIV_API_URL:https://export.arxiv.org}
      huggingface_url: ${HUGGINGFACE_API_URL:https://huggingface.co}
      reddit_url: ${REDDIT_URL:https://www.reddit.com}
      techcrunch_url: ${TECHCRUNCH_URL:https://techcrunch.com}
    folder: ${NEWSLETTER_FOLDER:newsletters} # for the Markdown files; a relative one is in the home
    telegram_chat: ${NEWSLETTER_TELEGRAM_CHAT:owner} # owner, a chat's id, or none
    discord_webhook_url: ${DISCORD_WEBHOOK_URL:}
    x:
      post: ${NEWSLETTER_X:false} # X charges for each post
      links: ${NEWSLETTER_X_LINKS:false}
      daily_budget: ${NEWSLETTER_X_DAILY_BUDGET:0.5} # dollars
      price: 0.015
      price_with_link: 0.2
      api_key: ${TWITTER_API_KEY:}
      api_secret: ${TWITTER_API_SECRET:}
      access_token: ${TWITTER_ACCESS_TOKEN:}
      access_secret: ${TWITTER_ACCESS_SECRET|TWITTER_ACCESS_TOKEN_SECRET:}
      url: ${TWITTER_API_URL:https://api.x.com}

  palace:
    folder: ${PALACE_DIR:} # empty: no notes until `famulus palace`, which uses palace/ in the home

  shell:
    blocked_patterns: ${EXTRA_BLOCKED_PATTERNS:} # regular expressions, in any letter case

  skills:
    mode: ${ANSWER_SKILL:auto} # until /skill is used in a conversation: auto, off or a skill's name
    allowed_hosts: ${FETCH_ALLOWED_HOSTS:} # private hosts that a skill may be learned from

  toolmaker: # for one run of a created tool
    seconds: ${SANDBOX_SECONDS:30}
    megabytes: ${SANDBOX_MEGABYTES:512}

  web:
    search:
      provider: ${WEB_SEARCH_PROVIDER:auto} # tavily, exa or ddgs; auto: the first of them that has its key
      engines: ${DDGS_ENGINES:auto} # those that ddgs may ask, as a comma list such as duckduckgo,brave
      duckduckgo_url: ${DUCKDUCKGO_URL:} # if set, ddgs asks only this address
      tavily:
        api_key: ${TAVILY_API_KEY:}
        base_url: ${TAVILY_API_URL:https://api.tavily.com}
        cost: 0.008 # dollars counted for a search
      exa:
        api_key: ${EXA_API_KEY:}
        base_url: ${EXA_API_URL:https://api.exa.ai}
        cost: 0.01 # unless Exa reports the price
    weather:
      location: ${WEATHER_LOCATION:} # such as Porto, or Portland, Maine, or 41.15,-8.61
      forecast_url: ${OPEN_METEO_URL:https://api.open-meteo.com}
      places_url: ${OPEN_METEO_GEOCODING_URL:https://geocoding-api.open-meteo.com}
    lookups:
      rates_url: ${RATE_SX_URL:https://CURRENCY.rate.sx}
      cheat_url: ${CHEAT_SH_URL:https://cheat.sh}
      address_url: ${PUBLIC_ADDRESS_URL:https://ifconfig.me/ip}
    browser:
      api_key: ${BROWSER_USE_API_KEY:}
      base_url: ${BROWSER_USE_API_URL:https://api.browser-use.com/api/v4}
      max_cost: ${BROWSER_USE_MAX_COST:0.5} # dollars for one run
      seconds: ${BROWSER_USE_SECONDS:600}

  wellbeing:
    morning_time: ${WELLBEING_MORNING_TIME:daily at 7am}
    wind_down_time: ${WELLBEING_WIND_DOWN_TIME:daily at 9pm}
    bedtime: ${WELLBEING_BEDTIME:daily at 10:30pm}
    check_in_time: ${WELLBEING_CHECK_IN_TIME:every Sunday at 6pm}
    weekly_goal: ${WELLBEING_WEEKLY_GOAL:5} # days
    run: # outside any of these, it suggests yoga
      coldest: ${WELLBEING_RUN_COLDEST:0} # °C
      hottest: ${WELLBEING_RUN_HOTTEST:28}
      wind: ${WELLBEING_RUN_WIND:35} # km/h
      rain_chance: ${WELLBEING_RUN_RAIN_CHANCE:60} # per cent, for the day
