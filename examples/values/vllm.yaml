# The server must parse tool calls and reasoning:
#   vllm serve Qwen/Qwen3.8-27B --max-model-len 65536 --reasoning-parser qwen3 \
#     --enable-auto-tool-choice --tool-call-parser qwen3_xml
# Your own server has no price list, so budgets are in tokens, steps and time.
profiles:
  default:
    model:
      baseURL: http://vllm.models.svc:8000/v1
      name: Qwen/Qwen3.8-27B
      stream: true
      contextTokens: 65536
    search:
      provider: searxng
      url: http://searxng.search.svc:8080  # with json among its search.formats
