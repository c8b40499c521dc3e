# In each namespace that runs tasks:
#   kubectl create secret generic research-model --from-literal=api-key=…
# Prices are dollars for a million tokens, as of December 2026.
profiles:
  default:
    model:
      baseURL: https://generativelanguage.googleapis.com/v1beta/openai
      name: gemini-3.8-flash
      stream: true
      apiKeySecret: {name: research-model, key: api-key}
      contextTokens: 128000
      parameters: {max_tokens: 16000}
      price: {input: "0.75", output: "3.75", cachedInput: "0.075"}
