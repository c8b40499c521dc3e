# In each namespace that runs tasks:
#   kubectl create secret generic research-model --from-literal=api-key=…
profiles:
  default:
    model:
      baseURL: https://api.relax.ai/v1
      name: Nemotron-3-Super
      apiKeySecret: {name: research-model, key: api-key}
      contextTokens: 32000
      parameters: {temperature: 0}
      price: {input: "0.10", output: "0.40"}  # per million tokens; check the current price list
