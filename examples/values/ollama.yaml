# Ollama cuts a request that exceeds its context, so start it with OLLAMA_CONTEXT_LENGTH=16384.
maxConcurrentTasks: 2  # more would only wait in Ollama's queue
profiles:
  default:
    model:
      baseURL: http://ollama.models.svc:11434/v1
      name: qwen2.5:14b
      contextTokens: 16384
      timeout: 10m
      parameters: {temperature: 0}
    defaults:
      budget: {steps: 12, time: 1h}
