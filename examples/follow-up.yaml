# Starts from the pages that task.yaml read. Without a prompt, it would carry on that research instead.
apiVersion: research-operator.dev/v1alpha1
kind: ResearchTask
metadata:
  name: idle-sessions-pooler
spec:
  from: {task: idle-sessions}
  prompt: Which of those timeouts are safe behind a connection pooler?
