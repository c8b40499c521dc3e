# Ollama cuts a request that exceeds its context, so start it with OLLAMA_CONTEXT_LENGTH=32768.
# Your own server has no price list, so budgets are in tokens, steps and time.
maxConcurrentTasks: 2  # more would only wait in Ollama's queue
profiles:
  default:
    model:
      baseURL: http://ollama.models.svc:11434/v1
      name: qwen3.8:27b
      stream: true
      contextTokens: 32768
      timeout: 10m
    defaults:
      budget: {steps: 12, time: 1h}
