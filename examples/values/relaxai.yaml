# In each namespace that runs tasks:
#   kubectl create secret generic research-model --from-literal=api-key=…
# Prices are pounds for a million tokens, as of December 2026.
profiles:
  default:
    model:
      baseURL: https://api.relax.ai/v1
      name: Nemotron-3-Super
      stream: true
      apiKeySecret: {name: research-model, key: api-key}
      contextTokens: 32000
      parameters: {temperature: 1.0, top_p: 0.95}  # as its model card asks
      price: {input: "0.22", output: "0.67"}
