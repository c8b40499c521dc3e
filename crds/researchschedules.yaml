# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
