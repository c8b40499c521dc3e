{{- /* Generated from the models by `make generate`. Do not edit. */ -}}
{{- if .Values.crds.install }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels: {{- include "research.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
  name: researchtasks.research-operator.dev
spec:
  group: research-operator.dev
  scope: Namespaced
  names:
    kind: ResearchTask
    listKind: ResearchTaskList
    singular: researchtask
    plural: researchtasks
    shortNames:
    - rt
    categories:
    - research
  versions:
  - name: v1alpha1
    {{- if semverCompare ">=1.31.0-0" .Capabilities.KubeVersion.Version }}
    selectableFields:
    - jsonPath: .spec.from.task
    {{- end }}
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Stage
      type: string
      jsonPath: .status.progress.stage
    - name: Steps
      type: integer
      jsonPath: .status.progress.steps
    - name: Pages
      type: integer
      jsonPath: .status.progress.pages
    - name: Tokens
      type: integer
      jsonPath: .status.usage.tokens
    - name: Supported
      type: integer
      jsonPath: .status.citations.supported
    - name: Matched
      type: integer
      jsonPath: .status.citations.matched
    - name: Unsupported
      type: integer
      jsonPath: .status.citations.unsupported
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Reason
      type: string
      jsonPath: .status.reason
      priority: 1
    - name: Cost
      type: string
      jsonPath: .status.usage.cost
      priority: 1
    schema:
      openAPIV3Schema:
        description: A question for a research agent, which searches, reads and writes a cited report.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to research.
            properties:
              prompt:
                maxLength: 16000
                type: string
                description: The question. Required, except with `from`, where it asks a follow-up over the saved
                  pages.
                x-kubernetes-validations:
                - rule: self.matches(r'[^\s\x0b\x1c-\x1f\x85\p{Z}]')
                  message: prompt must not be blank
              depth:
                default: quick
                description: 'quick: one researcher. deep: a plan of sub-questions, then researchers in parallel.'
                enum:
                - quick
                - deep
                type: string
              outline:
                default: []
                description: The report's section headings. By default, the model chooses ones that fit the question.
                items:
                  maxLength: 200
                  minLength: 1
                  type: string
                maxItems: 30
                type: array
              words:
                maximum: 20000
                minimum: 50
                type: integer
                description: About how long the report should be. By default, a length that the prompt asks for,
                  if any.
                format: int64
              plan:
                description: Your own sub-questions, or guidance for the model's.
                properties:
                  questions:
                    default: []
                    description: The sub-questions to research, in place of the model's.
                    items:
                      maxLength: 500
                      type: string
                      x-kubernetes-validations:
                      - rule: self.matches(r'[^\x00-\x1f\x7f-\x9f\p{Z}\x{202a}-\x{202e}\x{2066}-\x{2069}]')
                        message: a question must not be blank
                    maxItems: 10
                    type: array
                  guidance:
                    default: ''
                    description: What to stress or leave out. Without questions, it asks the model for a new plan.
                    maxLength: 4000
                    type: string
                type: object
              sources:
                description: Where to look, files and pages to read first, and what to leave out.
                properties:
                  use:
                    items:
                      maxLength: 32
                      pattern: ^[a-z0-9]+([-_][a-z0-9]+)*$
                      type: string
                    maxItems: 20
                    type: array
                    description: web, and the profile's MCP servers by name. By default web; with documents, none.
                  documents:
                    items:
                      description: Files to research.
                      properties:
                        configMap:
                          description: 'A ConfigMap in the task''s namespace, labelled research-operator.dev/document:
                            "true". Each key is a file.'
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - configMap
                      type: object
                    maxItems: 100
                    type: array
                    description: Your own files, which are read first.
                  urls:
                    default: []
                    description: Pages to read first.
                    items:
                      maxLength: 2000
                      pattern: ^[hH][tT][tT][pP][sS]?://[^ ]+$
                      type: string
                    maxItems: 50
                    type: array
                  includeDomains:
                    default: []
                    description: If set, only these domains and their subdomains are read.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  excludeDomains:
                    default: []
                    description: Domains that are never read, with their subdomains.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  excludeUrls:
                    description: Pages that are never read or cited, those that an earlier task saved included.
                    items:
                      maxLength: 2000
                      minLength: 1
                      type: string
                    maxItems: 200
                    type: array
                  maxAge:
                    enum:
                    - day
                    - week
                    - month
                    - year
                    type: string
                    description: Ask the search service for results no older than this.
                type: object
              profile:
                default: default
                description: The profile, set by the admin in Helm values, that gives the model, the search and
                  the limits.
                maxLength: 63
                minLength: 1
                type: string
              budget:
                description: The most that the run may spend. What is left out comes from the profile.
                properties:
                  steps:
                    maximum: 100000
                    minimum: 1
                    type: integer
                    description: The model's research turns, over all researchers.
                    format: int64
                  tokens:
                    maximum: 1000000000000
                    minimum: 1
                    type: integer
                    description: Input and output tokens of every model call.
                    format: int64
                  cost:
                    maxLength: 22
                    pattern: ^[0-9]{1,9}(\.[0-9]{1,12})?$
                    type: string
                    description: The cost of those tokens, as a quoted amount such as "0.50". The profile must have
                      a price.
                  time:
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+$
                    type: string
                    description: Running time, such as 30m. Waits for a slot, a resume, an approval or Postgres
                      do not count.
                type: object
              approval:
                default: NotRequired
                description: 'Required: stop after the plan and wait. Approved: go on.'
                enum:
                - NotRequired
                - Required
                - Approved
                type: string
              suspend:
                default: false
                description: true stops the run at its next step and frees the pod; false resumes it.
                type: boolean
              from:
                description: 'Start from another task''s state: to refresh, rewind, retry, top up, or with a prompt
                  to follow up.'
                properties:
                  task:
                    description: A task in the same namespace. It is left as it was, and may be deleted once the
                      copy is made.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  checkpoint:
                    maxLength: 64
                    minLength: 1
                    type: string
                    description: A checkpoint id from that task's history. By default, its last.
                  refresh:
                    type: boolean
                    description: true reads that task's sources again, brings its report up to date, and says what
                      changed.
                required:
                - task
                type: object
              priority:
                default: 0
                description: Among waiting tasks, a higher priority starts first.
                maximum: 1000000
                minimum: -1000000
                type: integer
                format: int64
              ttlSecondsAfterFinished:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: Delete the task this long after it finishes. By default it stays.
                format: int64
              deletionPolicy:
                default: Delete
                description: 'What deleting the task does to its thread in Postgres: Delete removes it, Retain keeps
                  it.'
                enum:
                - Delete
                - Retain
                type: string
            type: object
            x-kubernetes-validations:
            - rule: has(self.prompt) || has(self.from)
              message: prompt is required unless from is set
              fieldPath: .prompt
              reason: FieldValueRequired
            - rule: '!(has(self.from) && has(self.from.refresh) && self.from.refresh) || !(has(self.prompt) || has(self.words)
                || has(self.plan) || has(self.from.checkpoint) || self.depth != ''quick'' || size(self.outline)
                > 0)'
              message: from.refresh keeps the earlier question and report, so it cannot go with prompt, depth, outline,
                words, plan or from.checkpoint
              fieldPath: .from.refresh
              reason: FieldValueForbidden
            - rule: 'has(self.prompt) ? has(oldSelf.prompt) && self.prompt == oldSelf.prompt : !has(oldSelf.prompt)'
              message: prompt cannot be changed, because the research so far depends on it. Create a new task; its
                spec.from can start it from this one
              fieldPath: .prompt
              reason: FieldValueForbidden
            - rule: 'has(self.depth) ? has(oldSelf.depth) && self.depth == oldSelf.depth : !has(oldSelf.depth)'
              message: depth cannot be changed, because the research so far depends on it. Create a new task; its
                spec.from can start it from this one
              fieldPath: .depth
              reason: FieldValueForbidden
            - rule: 'has(self.profile) ? has(oldSelf.profile) && self.profile == oldSelf.profile : !has(oldSelf.profile)'
              message: profile cannot be changed, because the research so far depends on it. Create a new task;
                its spec.from can start it from this one
              fieldPath: .profile
              reason: FieldValueForbidden
            - rule: 'has(self.from) ? has(oldSelf.from) && self.from == oldSelf.from : !has(oldSelf.from)'
              message: from cannot be changed, because the other task's state is copied only once. Create a new
                task; its spec.from can start it from this one
              fieldPath: .from
              reason: FieldValueForbidden
            - rule: 'has(self.deletionPolicy) ? has(oldSelf.deletionPolicy) && self.deletionPolicy == oldSelf.deletionPolicy
                : !has(oldSelf.deletionPolicy)'
              message: deletionPolicy cannot be changed, because it is recorded with the thread, so that it holds
                once the task is gone. Create a new task; its spec.from can start it from this one
              fieldPath: .deletionPolicy
              reason: FieldValueForbidden
          status:
            description: How the run is going. Only the operator writes it.
            properties:
              phase:
                enum:
                - Pending
                - Queued
                - Running
                - AwaitingApproval
                - Suspended
                - Succeeded
                - Partial
                - Failed
                type: string
                description: Succeeded, Partial and Failed are final. Partial is a real report that was cut short.
              reason:
                type: string
                description: Why the task is in this phase, as one word.
              message:
                type: string
                description: Why the task is in this phase, and what to do if it needs attention.
              question:
                type: string
                description: The first 300 characters of the prompt, or of the one inherited through `from`.
              threadId:
                type: string
                description: 'The thread in Postgres: the task''s UID, or its earlier one if it was restored from
                  a backup.'
              attempts:
                description: Runner pods started so far.
                type: integer
                format: int64
              podName:
                type: string
                description: The latest runner pod.
              crashes:
                description: The latest run of crashes. Five in a row fail the task.
                properties:
                  count:
                    description: How many.
                    type: integer
                    format: int64
                  attempt:
                    description: The last one's attempt.
                    type: integer
                    format: int64
                  time:
                    description: When the operator noticed it.
                    format: date-time
                    type: string
                  message:
                    description: Its last error.
                    type: string
                  checkpointId:
                    type: string
                    description: The checkpoint at which they crashed.
                required:
                - count
                - attempt
                - time
                - message
                type: object
              progress:
                description: Where the run stood at its last checkpoint.
                properties:
                  stage:
                    enum:
                    - plan
                    - approval
                    - research
                    - review
                    - write
                    - check
                    - revise
                    - publish
                    - done
                    type: string
                    description: What the agent is doing.
                  steps:
                    description: The model's research turns in this task.
                    type: integer
                    format: int64
                  searches:
                    description: Searches made, those copied by `from` included.
                    type: integer
                    format: int64
                  pages:
                    description: Pages saved, those copied by `from` included.
                    type: integer
                    format: int64
                  checkpointId:
                    type: string
                    description: The last checkpoint's id.
                  checkpointTime:
                    format: date-time
                    type: string
                    description: When the last checkpoint was made.
                type: object
              usage:
                description: What this task has spent.
                properties:
                  inputTokens:
                    description: Tokens sent to the model.
                    type: integer
                    format: int64
                  outputTokens:
                    description: Tokens that the model wrote.
                    type: integer
                    format: int64
                  cost:
                    description: The cost of those tokens at the profile's price; zero without a price.
                    type: string
                  tokens:
                    description: Input and output tokens together.
                    type: integer
                    format: int64
                  estimated:
                    description: 'Some calls are estimated: the server gave no count, or the call was cut off.'
                    type: boolean
                type: object
              budget:
                description: 'The budget in force: the task''s, completed from its profile.'
                properties:
                  steps:
                    maximum: 100000
                    minimum: 1
                    type: integer
                    description: The model's research turns, over all researchers.
                    format: int64
                  tokens:
                    maximum: 1000000000000
                    minimum: 1
                    type: integer
                    description: Input and output tokens of every model call.
                    format: int64
                  cost:
                    maxLength: 22
                    pattern: ^[0-9]{1,9}(\.[0-9]{1,12})?$
                    type: string
                    description: The cost of those tokens, as a quoted amount such as "0.50". The profile must have
                      a price.
                  time:
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+$
                    type: string
                    description: Running time, such as 30m. Waits for a slot, a resume, an approval or Postgres
                      do not count.
                type: object
              citations:
                description: The report's cited claims, by verdict.
                properties:
                  total:
                    description: All cited claims, and each sentence that needs a citation and has none.
                    type: integer
                    format: int64
                  supported:
                    description: Claims that the judge found backed by their sources.
                    type: integer
                    format: int64
                  matched:
                    description: Claims that passed the checks in code and were not judged.
                    type: integer
                    format: int64
                  unsupported:
                    description: Claims that failed. The report marks them.
                    type: integer
                    format: int64
                  inferred:
                    description: Those of the supported that follow from their sources, and are not stated there.
                    type: integer
                    format: int64
                  uncited:
                    description: Sentences that cite nothing, such as advice and the report's own reasoning.
                    type: integer
                    format: int64
                type: object
              changes:
                description: For a refresh or a reissue, the claims that differ from the earlier report. changes.md
                  lists them.
                properties:
                  changed:
                    description: Claims that no longer held as they were, whether they could be mended or not.
                    type: integer
                    format: int64
                  added:
                    description: New claims, from new search results or files.
                    type: integer
                    format: int64
                  removed:
                    description: Claims of which nothing could be saved.
                    type: integer
                    format: int64
                  unchecked:
                    description: Claims that stand as they were, because a source or the judge could not be reached.
                    type: integer
                    format: int64
                type: object
              unread:
                items:
                  description: One of the task's own URLs or files that could not be read, or only in part.
                  properties:
                    source:
                      description: The URL, or the file's name.
                      type: string
                    why:
                      description: The cause.
                      type: string
                  required:
                  - source
                  - why
                  type: object
                type: array
                description: The task's own URLs and files that could not be read, or only in part.
              warnings:
                items:
                  type: string
                type: array
                description: 'What may have weakened the research: a domain rule that cannot match, an MCP server
                  that failed.'
              plan:
                items:
                  type: string
                type: array
                description: The sub-questions, for a deep task or one that asks for approval.
              assumptions:
                items:
                  type: string
                type: array
                description: What the plan takes for granted where the question is open.
              outline:
                items:
                  type: string
                type: array
                description: The report's section headings, as proposed with the plan or set in the spec.
              history:
                description: Where the steps so far are published.
                properties:
                  configMap:
                    description: The ConfigMap that holds history.json.
                    type: string
                required:
                - configMap
                type: object
              report:
                description: Where the report is published.
                properties:
                  configMap:
                    type: string
                    description: The ConfigMap that holds report.md, evidence.json and, after a refresh or a reissue,
                      changes.md.
                  bytes:
                    description: The size of the whole report.md.
                    type: integer
                    format: int64
                  sha256:
                    description: The SHA-256 of the whole report.md.
                    type: string
                required:
                - bytes
                - sha256
                type: object
              notifications:
                items:
                  description: One message to the profile's webhook.
                  properties:
                    id:
                      description: The webhook-id header, which is the same on every try.
                      type: string
                    phase:
                      enum:
                      - Pending
                      - Queued
                      - Running
                      - AwaitingApproval
                      - Suspended
                      - Succeeded
                      - Partial
                      - Failed
                      type: string
                      description: The phase that it announces.
                    time:
                      description: When the task reached that phase.
                      format: date-time
                      type: string
                    state:
                      description: Pending until the receiver answers 2xx; Failed after a day of tries.
                      enum:
                      - Pending
                      - Delivered
                      - Failed
                      type: string
                    tries:
                      description: Posts made so far.
                      type: integer
                      format: int64
                    lastTryTime:
                      format: date-time
                      type: string
                      description: When the last was made.
                    message:
                      type: string
                      description: Why the last one failed.
                  required:
                  - id
                  - phase
                  - time
                  type: object
                type: array
                description: Messages to the profile's webhook, and how each fared.
              checks:
                items:
                  description: One finding of `kubectl research doctor`.
                  properties:
                    name:
                      description: What was checked.
                      type: string
                    result:
                      description: Whether it works.
                      enum:
                      - ok
                      - failed
                      - unknown
                      type: string
                    detail:
                      description: What was seen.
                      type: string
                    remedy:
                      type: string
                      description: What to change.
                  required:
                  - name
                  - result
                  - detail
                  type: object
                type: array
                description: What the runner found, for a task that `kubectl research doctor --probe` made.
              conditions:
                description: Complete and Failed, as on a Job; Ready, Reconciling and Stalled for kstatus.
                items:
                  description: One fact about the resource.
                  properties:
                    type:
                      description: Which fact.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause, as one word.
                      type: string
                    message:
                      description: The cause, and what to do about it.
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation of the spec that this describes.
                      format: int64
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              observedGeneration:
                description: The generation of the spec that this status describes.
                type: integer
                format: int64
                default: -1
              startTime:
                format: date-time
                type: string
                description: When the first runner pod was made.
              completionTime:
                format: date-time
                type: string
                description: When the task finished.
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - rule: '(has(self.spec.plan) ? has(oldSelf.spec.plan) && self.spec.plan == oldSelf.spec.plan : !has(oldSelf.spec.plan))
            || !(has(oldSelf.status) && (has(oldSelf.status.phase) && oldSelf.status.phase in [''Succeeded'', ''Partial'',
            ''Failed''] || has(oldSelf.status.progress) && has(oldSelf.status.progress.stage) && !(oldSelf.status.progress.stage
            in [''plan'', ''approval''])))'
          message: plan cannot be changed, because the research has started or the task has finished. Create a new
            task; its spec.from can start it from this one
          fieldPath: .spec.plan
          reason: FieldValueForbidden
        - rule: '(has(self.spec.outline) ? has(oldSelf.spec.outline) && self.spec.outline == oldSelf.spec.outline
            : !has(oldSelf.spec.outline)) || !(has(oldSelf.status) && (has(oldSelf.status.phase) && oldSelf.status.phase
            in [''Succeeded'', ''Partial'', ''Failed''] || has(oldSelf.status.progress) && has(oldSelf.status.progress.stage)
            && !(oldSelf.status.progress.stage in [''plan'', ''approval''])))'
          message: outline cannot be changed, because the research has started or the task has finished. Create
            a new task; its spec.from can start it from this one
          fieldPath: .spec.outline
          reason: FieldValueForbidden
        - rule: '(has(self.spec.words) ? has(oldSelf.spec.words) && self.spec.words == oldSelf.spec.words : !has(oldSelf.spec.words))
            || !(has(oldSelf.status) && (has(oldSelf.status.phase) && oldSelf.status.phase in [''Succeeded'', ''Partial'',
            ''Failed''] || has(oldSelf.status.progress) && has(oldSelf.status.progress.stage) && !(oldSelf.status.progress.stage
            in [''plan'', ''approval''])))'
          message: words cannot be changed, because the research has started or the task has finished. Create a
            new task; its spec.from can start it from this one
          fieldPath: .spec.words
          reason: FieldValueForbidden
        - rule: '(has(self.spec.sources) ? has(oldSelf.spec.sources) && self.spec.sources == oldSelf.spec.sources
            : !has(oldSelf.spec.sources)) || !(has(oldSelf.status) && (has(oldSelf.status.phase) && oldSelf.status.phase
            in [''Succeeded'', ''Partial'', ''Failed''] || has(oldSelf.status.progress) && has(oldSelf.status.progress.stage)
            && !(oldSelf.status.progress.stage in [''plan'', ''approval''])))'
          message: sources cannot be changed, because the research has started or the task has finished. Create
            a new task; its spec.from can start it from this one
          fieldPath: .spec.sources
          reason: FieldValueForbidden
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels: {{- include "research.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
  name: researchschedules.research-operator.dev
spec:
  group: research-operator.dev
  scope: Namespaced
  names:
    kind: ResearchSchedule
    listKind: ResearchScheduleList
    singular: researchschedule
    plural: researchschedules
    shortNames:
    - rsched
    categories:
    - research
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Schedule
      type: string
      jsonPath: .spec.schedule
    - name: Zone
      type: string
      jsonPath: .spec.timeZone
    - name: Suspend
      type: boolean
      jsonPath: .spec.suspend
    - name: Last
      type: date
      jsonPath: .status.lastScheduleTime
    - name: Next
      type: string
      jsonPath: .status.nextScheduleTime
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 1
    schema:
      openAPIV3Schema:
        description: Creates a ResearchTask at set times.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: When to run, and what.
            properties:
              schedule:
                description: A cron expression of five fields, or a macro such as @daily.
                maxLength: 200
                minLength: 1
                type: string
              timeZone:
                maxLength: 100
                minLength: 1
                type: string
                description: An IANA time zone, such as Europe/London. By default, UTC.
              suspend:
                default: false
                description: true starts no more runs. Those that have started go on.
                type: boolean
              concurrencyPolicy:
                default: Allow
                description: 'When a run is due and the last has not finished: Allow both, Forbid the new, or Replace
                  the old. With `report: Changes`, Allow acts as Forbid.'
                enum:
                - Allow
                - Forbid
                - Replace
                type: string
              startingDeadlineSeconds:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: Skip a run that cannot start within this many seconds of its time.
                format: int64
              successfulTasksHistoryLimit:
                default: 3
                description: How many Succeeded and Partial tasks to keep.
                minimum: 0
                type: integer
                format: int64
              failedTasksHistoryLimit:
                default: 1
                description: How many Failed tasks to keep.
                minimum: 0
                type: integer
                format: int64
              report:
                default: Full
                description: 'Full: each run researches anew. Changes: each refreshes the last good report, and
                  tells of news.'
                enum:
                - Full
                - Changes
                type: string
              taskTemplate:
                description: The task that each run creates.
                properties:
                  metadata:
                    description: Labels and annotations for each task.
                    properties:
                      labels:
                        additionalProperties:
                          type: string
                        default: {}
                        description: Labels for each task.
                        type: object
                      annotations:
                        additionalProperties:
                          type: string
                        default: {}
                        description: Annotations for each task.
                        type: object
                    type: object
                  spec:
                    description: The spec of each task.
                    properties:
                      prompt:
                        maxLength: 16000
                        type: string
                        description: The question. Required, except with `from`, where it asks a follow-up over
                          the saved pages.
                        x-kubernetes-validations:
                        - rule: self.matches(r'[^\s\x0b\x1c-\x1f\x85\p{Z}]')
                          message: prompt must not be blank
                      depth:
                        default: quick
                        description: 'quick: one researcher. deep: a plan of sub-questions, then researchers in
                          parallel.'
                        enum:
                        - quick
                        - deep
                        type: string
                      outline:
                        default: []
                        description: The report's section headings. By default, the model chooses ones that fit
                          the question.
                        items:
                          maxLength: 200
                          minLength: 1
                          type: string
                        maxItems: 30
                        type: array
                      words:
                        maximum: 20000
                        minimum: 50
                        type: integer
                        description: About how long the report should be. By default, a length that the prompt asks
                          for, if any.
                        format: int64
                      plan:
                        description: Your own sub-questions, or guidance for the model's.
                        properties:
                          questions:
                            default: []
                            description: The sub-questions to research, in place of the model's.
                            items:
                              maxLength: 500
                              type: string
                              x-kubernetes-validations:
                              - rule: self.matches(r'[^\x00-\x1f\x7f-\x9f\p{Z}\x{202a}-\x{202e}\x{2066}-\x{2069}]')
                                message: a question must not be blank
                            maxItems: 10
                            type: array
                          guidance:
                            default: ''
                            description: What to stress or leave out. Without questions, it asks the model for a
                              new plan.
                            maxLength: 4000
                            type: string
                        type: object
                      sources:
                        description: Where to look, files and pages to read first, and what to leave out.
                        properties:
                          use:
                            items:
                              maxLength: 32
                              pattern: ^[a-z0-9]+([-_][a-z0-9]+)*$
                              type: string
                            maxItems: 20
                            type: array
                            description: web, and the profile's MCP servers by name. By default web; with documents,
                              none.
                          documents:
                            items:
                              description: Files to research.
                              properties:
                                configMap:
                                  description: 'A ConfigMap in the task''s namespace, labelled research-operator.dev/document:
                                    "true". Each key is a file.'
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - configMap
                              type: object
                            maxItems: 100
                            type: array
                            description: Your own files, which are read first.
                          urls:
                            default: []
                            description: Pages to read first.
                            items:
                              maxLength: 2000
                              pattern: ^[hH][tT][tT][pP][sS]?://[^ ]+$
                              type: string
                            maxItems: 50
                            type: array
                          includeDomains:
                            default: []
                            description: If set, only these domains and their subdomains are read.
                            items:
                              maxLength: 253
                              minLength: 1
                              type: string
                            maxItems: 100
                            type: array
                          excludeDomains:
                            default: []
                            description: Domains that are never read, with their subdomains.
                            items:
                              maxLength: 253
                              minLength: 1
                              type: string
                            maxItems: 100
                            type: array
                          excludeUrls:
                            description: Pages that are never read or cited, those that an earlier task saved included.
                            items:
                              maxLength: 2000
                              minLength: 1
                              type: string
                            maxItems: 200
                            type: array
                          maxAge:
                            enum:
                            - day
                            - week
                            - month
                            - year
                            type: string
                            description: Ask the search service for results no older than this.
                        type: object
                      profile:
                        default: default
                        description: The profile, set by the admin in Helm values, that gives the model, the search
                          and the limits.
                        maxLength: 63
                        minLength: 1
                        type: string
                      budget:
                        description: The most that the run may spend. What is left out comes from the profile.
                        properties:
                          steps:
                            maximum: 100000
                            minimum: 1
                            type: integer
                            description: The model's research turns, over all researchers.
                            format: int64
                          tokens:
                            maximum: 1000000000000
                            minimum: 1
                            type: integer
                            description: Input and output tokens of every model call.
                            format: int64
                          cost:
                            maxLength: 22
                            pattern: ^[0-9]{1,9}(\.[0-9]{1,12})?$
                            type: string
                            description: The cost of those tokens, as a quoted amount such as "0.50". The profile
                              must have a price.
                          time:
                            maxLength: 32
                            pattern: ^([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+$
                            type: string
                            description: Running time, such as 30m. Waits for a slot, a resume, an approval or Postgres
                              do not count.
                        type: object
                      approval:
                        default: NotRequired
                        description: 'Required: stop after the plan and wait. Approved: go on.'
                        enum:
                        - NotRequired
                        - Required
                        - Approved
                        type: string
                      suspend:
                        default: false
                        description: true stops the run at its next step and frees the pod; false resumes it.
                        type: boolean
                      from:
                        description: 'Start from another task''s state: to refresh, rewind, retry, top up, or with
                          a prompt to follow up.'
                        properties:
                          task:
                            description: A task in the same namespace. It is left as it was, and may be deleted
                              once the copy is made.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          checkpoint:
                            maxLength: 64
                            minLength: 1
                            type: string
                            description: A checkpoint id from that task's history. By default, its last.
                          refresh:
                            type: boolean
                            description: true reads that task's sources again, brings its report up to date, and
                              says what changed.
                        required:
                        - task
                        type: object
                      priority:
                        default: 0
                        description: Among waiting tasks, a higher priority starts first.
                        maximum: 1000000
                        minimum: -1000000
                        type: integer
                        format: int64
                      ttlSecondsAfterFinished:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: Delete the task this long after it finishes. By default it stays.
                        format: int64
                      deletionPolicy:
                        default: Delete
                        description: 'What deleting the task does to its thread in Postgres: Delete removes it,
                          Retain keeps it.'
                        enum:
                        - Delete
                        - Retain
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - rule: has(self.prompt) || has(self.from)
                      message: prompt is required unless from is set
                      fieldPath: .prompt
                      reason: FieldValueRequired
                    - rule: '!(has(self.from) && has(self.from.refresh) && self.from.refresh) || !(has(self.prompt)
                        || has(self.words) || has(self.plan) || has(self.from.checkpoint) || self.depth != ''quick''
                        || size(self.outline) > 0)'
                      message: from.refresh keeps the earlier question and report, so it cannot go with prompt,
                        depth, outline, words, plan or from.checkpoint
                      fieldPath: .from.refresh
                      reason: FieldValueForbidden
                required:
                - spec
                type: object
            required:
            - schedule
            - taskTemplate
            type: object
          status:
            description: What has run, and what runs next. Only the operator writes it.
            properties:
              active:
                description: The schedule's tasks that have not finished.
                items:
                  type: string
                type: array
              lastScheduleTime:
                format: date-time
                type: string
                description: The time for which the last run was made.
              lastSuccessfulTime:
                format: date-time
                type: string
                description: When a run last finished with a report.
              nextScheduleTime:
                format: date-time
                type: string
                description: When the next run is due.
              lastReport:
                type: string
                description: 'With `report: Changes`, the task whose report the next run refreshes.'
              pastRuns:
                items:
                  description: A finished run of a schedule that reports changes. It stays listed when its task
                    is deleted.
                  properties:
                    task:
                      description: Its name.
                      type: string
                    time:
                      description: When it finished.
                      format: date-time
                      type: string
                    phase:
                      enum:
                      - Pending
                      - Queued
                      - Running
                      - AwaitingApproval
                      - Suspended
                      - Succeeded
                      - Partial
                      - Failed
                      type: string
                      description: How it ended.
                    reason:
                      type: string
                      description: Why, as one word.
                    changes:
                      description: Absent for a run that failed, or that wrote the first report.
                      properties:
                        changed:
                          description: Claims that no longer held as they were, whether they could be mended or
                            not.
                          type: integer
                          format: int64
                        added:
                          description: New claims, from new search results or files.
                          type: integer
                          format: int64
                        removed:
                          description: Claims of which nothing could be saved.
                          type: integer
                          format: int64
                        unchecked:
                          description: Claims that stand as they were, because a source or the judge could not be
                            reached.
                          type: integer
                          format: int64
                      type: object
                  required:
                  - task
                  - time
                  - phase
                  type: object
                type: array
                description: 'With `report: Changes`, the latest run and up to 50 that changed something or failed,
                  oldest first.'
              unrefreshable:
                items:
                  type: string
                type: array
                description: 'With `report: Changes`, reports that are passed over because Postgres has lost their
                  research.'
              conditions:
                description: Ready, which is False when no run can start, as for a bad expression or zone.
                items:
                  description: One fact about the resource.
                  properties:
                    type:
                      description: Which fact.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause, as one word.
                      type: string
                    message:
                      description: The cause, and what to do about it.
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation of the spec that this describes.
                      format: int64
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              observedGeneration:
                description: The generation of the spec that this status describes.
                type: integer
                format: int64
                default: -1
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
{{- end }}
