packs:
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
  github:
    github:
      token: ${GITHUB_TOKEN:}
      api_url: ${GITHUB_API_URL:https://api.github.com}
    when: ${GITHUB_POLL_TIME:every 1m}
    describe: ${GITHUB_DESCRIBE:true}
    review: ${GITHUB_REVIEW:true}
    fix_attempts: ${GITHUB_FIX_ATTEMPTS:3} # for one pull request; 0 turns fixing off
    daily_forks: ${GITHUB_DAILY_FORKS:10} # heads from forks that a model reads in a day
