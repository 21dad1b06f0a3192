# What no Java type tells: input, which Sluice parses as a stream, and routes that are not REST resources.
# The build merges it with what it finds in the resources and their views, and serves the whole at /q/openapi.
openapi: 3.1.0
info:
  title: Sluice
  description: |
    A durable queue that runs LLM work as fast as the provider's quota allows, and no faster.

    Under `/api`, times are RFC 3339, durations are milliseconds unless a field says otherwise, and errors are RFC 9457
    problems. Under `/v1`, bodies and errors have OpenAI's shapes. A stream's `x-events` gives the schema of each
    event's data.
servers:
  - url: /
security:
  - key: []
  - {}
tags:
  - {name: Jobs, description: Your own prompts for each row of a table.}
  - {name: Tasks, description: Submitting work and reading its results.}
  - {name: Queues, description: Limits on the starts of tasks.}
  - {name: Progress, description: Watching and steering many tasks at once.}
  - {name: Providers, description: What was learned of quotas and what was spent.}
  - {name: Relay, description: Live calls that share the quota with the backlog.}
  - {name: Batch, description: "OpenAI's Files and Batch API. Lines are sent as ordinary requests, at the ordinary price."}
  - {name: Tenants, description: "Teams that share one Sluice, each with its own data and keys."}
  - {name: Operations, description: "Health, metrics and this document."}

paths:
  /api/tasks:
    post:
      tags: [Tasks]
      operationId: submitTask
      summary: Submit a task
      description: |
        Answers once the task is on disk. A known id with the same type and input runs nothing again. With other
        content it replaces a failed or cancelled task, and is otherwise a conflict.
      parameters:
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/replace'
      responses:
        '202': {$ref: '#/components/responses/Task', description: Stored.}
        '200': {$ref: '#/components/responses/Task', description: The same task was stored before.}
        '409': {$ref: '#/components/responses/Conflict'}
  /q/health/live:
    get:
      tags: [Operations]
      operationId: getLiveness
      summary: Whether the process serves
      security: []
      responses:
        '200': {$ref: '#/components/responses/Health'}
  /q/health/ready:
    get:
      tags: [Operations]
      operationId: getReadiness
      summary: Whether it can take work
      security: []
      responses:
        '200': {$ref: '#/components/responses/Health'}
        '503': {$ref: '#/components/responses/Health', description: 'The store cannot commit, or Sluice is stopping.'}
  /q/metrics:
    get:
      tags: [Operations]
      operationId: getMetrics
      summary: Metrics for Prometheus
      responses:
        '200':
          description: This replica's metrics.
          content:
            text/plain:
              schema: {type: string}
              example: |
                sluice_queue_tasks{queue="bulk",status="queued",} 1200.0
            application/openmetrics-text: {schema: {type: string}}
        default: {$ref: '#/components/responses/Problem'}
  /q/openapi:
    get:
      tags: [Operations]
      operationId: getOpenApi
      summary: This document
      parameters:
        - name: format
          in: query
          description: Without it, JSON if `Accept` names that, and otherwise YAML.
          schema: {type: string, enum: [yaml, json]}
      responses:
        '200':
          description: The document.
          content:
            application/yaml: {schema: {type: string}}
            application/json: {schema: {$ref: '#/components/schemas/AnyObject'}}
        default: {$ref: '#/components/responses/Problem'}

webhooks:
  taskFinished:
    post:
      tags: [Tasks]
      operationId: taskFinished
      summary: A task with a `callbackUrl` has finished
      description: Signed as a Standard Webhook, and delivered at least once.
      security: []
      parameters:
        - {name: webhook-id, in: header, required: true, description: The same in every attempt., schema: {type: string}}
        - {name: webhook-timestamp, in: header, required: true, description: Unix seconds., schema: {type: integer}}
        - {name: webhook-signature, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Task'}}}
      responses:
        2XX: {description: Delivered.}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: |
        An operator's key from `SLUICE_API_KEYS`, or a tenant's. An operator acts in a tenant by naming it in the header
        `Sluice-Tenant`. Where no keys are set, Sluice listens on loopback and needs none.

  # OperationDefaults matches these to a resource's parameters by name.
  parameters:
    id: {name: id, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}, example: ticket-4711}
    name: {name: name, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}}
    queue: {name: queue, in: query, description: Only this queue., schema: {$ref: '#/components/schemas/Name'}}
    group: {name: group, in: query, description: Only this group., schema: {$ref: '#/components/schemas/Name'}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    after: {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
    tasks: {name: tasks, in: query, description: How many tasks a snapshot shows., schema: {type: integer, minimum: 0, maximum: 1000, default: 50}}
    wait: {name: wait, in: query, description: 'Answers as soon as the task is finished, or as it stands after this many seconds.', schema: {type: number, minimum: 0, maximum: 3600, default: 0}}
    replace: {name: replace, in: query, description: Lets other content replace a completed task of the same id., schema: {type: boolean, default: false}}
    dryRun: {name: dryRun, in: query, description: 'Stores and sends nothing, and answers with what it would cost.', schema: {type: boolean, default: false}}
    provider: {name: provider, in: query, description: Only at this provider., schema: {type: string}}
    listPrices.model: {name: model, in: query, description: Only the prices that apply to this model., schema: {$ref: '#/components/schemas/Name'}}
    Last-Event-ID: {name: Last-Event-ID, in: header, description: Sent by a client that reconnects., schema: {type: string}}
    traceparent: {name: traceparent, in: header, description: "The W3C trace that the work's spans continue, if tracing is on.", schema: {type: string}}
    listTasks.status: {name: status, in: query, schema: {$ref: '#/components/schemas/Status'}}
    listTasks.finishReason: {name: finishReason, in: query, schema: {type: string, enum: [stop, tool_calls, length, content_filter]}}
    listTasks.order: {name: order, in: query, description: '`finished` lists finished tasks as they finish, misses none, and always has a `next`.', schema: {type: string, enum: [arrival, newest, finished], default: arrival}}
    bodies: {name: bodies, in: query, description: False leaves out `input` and `result`., schema: {type: boolean, default: true}}
    search: {name: search, in: query, description: Only names that hold this text., schema: {type: string}}
    listGroupProgress.having: {name: having, in: query, description: Only groups with such tasks., schema: {type: string, enum: [active, failed]}}
    listGroupProgress.limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 25}}
    eraseGroup.group: {name: group, in: query, required: true, schema: {$ref: '#/components/schemas/Name'}, example: tickets-jan}
    submitTasks.queue: {name: queue, in: query, description: For tasks that name none., schema: {$ref: '#/components/schemas/Name', default: bulk}}
    submitTasks.group: {name: group, in: query, description: For tasks that name none., schema: {$ref: '#/components/schemas/Name'}}
    submitTasks.model: {name: model, in: query, description: For requests that name none., schema: {$ref: '#/components/schemas/Name'}}
    submitTasks.type: {name: type, in: query, description: 'For requests with no `url`, whose fields fit two types.', schema: {type: string, enum: [chat, embeddings, responses, messages]}}
    streamEvents.after: {name: after, in: query, description: "An event's id, or 0 for the oldest that is kept. `Last-Event-ID` overrides it.", schema: {type: integer, format: int64, minimum: 0}}
    cancelTasks.running: {name: running, in: query, description: Aborts running tasks too., schema: {type: boolean, default: false}}
    retryTasks.all: {name: all, in: query, description: 'With no filter, covers every queue.', schema: {type: boolean, default: false}}
    retryTasks.status: {name: status, in: query, schema: {type: string, enum: [failed, cancelled], default: failed}}
    getUsage.by: {name: by, in: query, description: What to split the sums by., explode: false, schema: {type: array, items: {type: string, enum: [tenant, key, model, provider, queue, group, day]}}, example: [model, day]}
    getUsage.order: {name: order, in: query, description: '`name` sorts by the labels and `newest` by day. The others put the largest first.', schema: {type: string, enum: [name, newest, requests, inputTokens, outputTokens, cost], default: name}}
    getUsage.limit: {name: limit, in: query, description: Every sum otherwise., schema: {type: integer, minimum: 1, maximum: 1000}}
    getUsage.from: {name: from, in: query, description: The first UTC day., schema: {type: string, format: date}}
    getUsage.to: {name: to, in: query, description: The last UTC day., schema: {type: string, format: date}}
    putJobRows.sheet: {name: sheet, in: query, description: A workbook's sheet. The first that is visible otherwise., schema: {type: string}}
    putJobRows.charset: {name: charset, in: query, description: The encoding of a text file with no byte-order mark., schema: {type: string, default: UTF-8}}
    putJobRows.separator: {name: separator, in: query, description: '`comma`, `semicolon`, `tab`, `pipe` or one character.', schema: {type: string}}
    putJobRows.header: {name: header, in: query, description: The header's line., schema: {type: integer, minimum: 1}}
    runJob.limit: {name: limit, in: query, description: Covers only the table's first rows., schema: {type: integer, minimum: 1}}
    runJob.wait: {name: wait, in: query, description: 'Answers as soon as the job is not running, or after this many seconds.', schema: {type: number, minimum: 0, maximum: 3600, default: 0}}
    getJob.wait: {name: wait, in: query, description: As for a run., schema: {type: number, minimum: 0, maximum: 3600, default: 0}}
    previewJob.row: {name: row, in: query, schema: {type: integer, minimum: 1, default: 1}}
    listJobResults.format: {name: format, in: query, description: A file in place of a page., schema: {type: string, enum: [csv, xlsx, jsonl]}}
    listJobResults.status: {name: status, in: query, schema: {$ref: '#/components/schemas/RowStatus'}}
    v1.id: {name: id, in: path, required: true, schema: {type: string}}
    v1.after: {name: after, in: query, description: The `last_id` of the page before., schema: {type: string}}
    listFiles.purpose: {name: purpose, in: query, schema: {type: string}, example: batch_output}
    listFiles.order: {name: order, in: query, schema: {type: string, enum: [asc, desc], default: desc}}
    listFiles.limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 10000}}
    listBatches.limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}

  # By operationId, which is the name of the resource's method.
  requestBodies:
    searchCollection:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [query]
            additionalProperties: false
            properties:
              query: {type: string}
              limit: {type: integer, minimum: 1, maximum: 100, default: 10}
              model: {type: string, description: Needed only if several models have embedded the collection's notes.}
          example: {query: 'Why did the deploy fail?', limit: 5}
    submitTask:
      required: true
      description: At most 20 MB.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/NewTask'}
          examples:
            chat:
              value:
                id: ticket-4711
                type: chat
                queue: bulk
                group: tickets-jan
                input: {model: gpt-4o-mini, messages: [{role: user, content: 'Classify: my parcel is late.'}]}
            embeddings:
              value: {type: embeddings, queue: bulk, input: {model: text-embedding-3-small, input: [red, green]}}
            responses:
              value: {type: responses, queue: bulk, input: {model: gpt-4o-mini, input: Name a river.}}
            digest:
              value: {type: digest, queue: bulk, input: {collection: ops, text: The pool ran dry at night.}}
    submitTasks:
      required: true
      description: A task or a request on each line, or an array of them. At most 1 GB and 1,000,000 tasks.
      content:
        application/x-ndjson: {schema: {$ref: '#/components/schemas/BulkLine'}}
        application/json:
          schema: {type: array, items: {$ref: '#/components/schemas/BulkLine'}}
          example:
            - {id: colour-1, type: embeddings, input: {model: text-embedding-3-small, input: red}}
            - {id: colour-2, type: embeddings, input: {model: text-embedding-3-small, input: green}}
    putJob:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              steps: {$ref: '#/components/schemas/JobSteps'}
              queue: {$ref: '#/components/schemas/Name', default: bulk}
              budget: {$ref: '#/components/schemas/BudgetSetting'}
          example:
            steps: [{name: summary, model: gpt-4o-mini, prompt: 'Sum up in a line: {{Ticket Text}}'}]
    previewJob:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [steps]
            additionalProperties: false
            properties:
              steps: {$ref: '#/components/schemas/JobSteps'}
    putJobRows:
      required: true
      description: CSV, TSV, xlsx, JSON Lines or a JSON array, told apart by content. At most 1 GB and 1,000,000 rows.
      content:
        text/csv: {schema: {type: string}}
        application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}
        application/x-ndjson: {schema: {$ref: '#/components/schemas/AnyObject'}}
        application/json: {schema: {type: array, items: {$ref: '#/components/schemas/AnyObject'}}}
    putGroup:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              group: {type: string, description: Ignored if sent.}
              budget: {$ref: '#/components/schemas/BudgetSetting'}
          example: {budget: {usd: 20, per: day}}
    putPrice:
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/NewPrice'}
          example: {input: 2, cachedInput: 0.5, output: 8, flex: 0.5, batch: 0.5}
    putTenant:
      content:
        application/json:
          schema: {$ref: '#/components/schemas/TenantSettings', unevaluatedProperties: false}
          example: {weight: 3, models: [gpt-4o-mini, text-embedding-*], queues: [bulk]}
    createKey:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              name: {$ref: '#/components/schemas/Name', description: Stands for the key in usage.}
              readOnly: {type: boolean, default: false}
          example: {name: reports, readOnly: true}
    putQueue:
      content:
        application/json:
          schema: {$ref: '#/components/schemas/QueueSettings', unevaluatedProperties: false}
          example: {concurrency: 8, intervalCap: 500, interval: 60000}
    relayChatCompletion:
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ProviderRequest'}
          example: {model: gpt-4o-mini, messages: [{role: user, content: Name a river.}]}
    relayResponse:
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ProviderRequest'}
          example: {model: gpt-4o-mini, input: Name a river.}
    relayEmbeddings:
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ProviderRequest'}
          example: {model: text-embedding-3-small, input: [red, green]}
    relayMessage:
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ProviderRequest'}
          example: {model: claude-haiku-4-5, max_tokens: 100, messages: [{role: user, content: Name a river.}]}
    relayCompletion:
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ProviderRequest'}
          example: {model: gpt-3.5-turbo-instruct, prompt: The longest river is}
    relayModeration:
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/AnyObject'}
          example: {model: omni-moderation-latest, input: Name a river.}
    uploadFile:
      required: true
      content:
        multipart/form-data:
          schema:
            type: object
            required: [file, purpose]
            properties:
              file:
                type: string
                contentMediaType: application/x-ndjson
                description: 'A request on each line, with `custom_id`, `method`, `url` and `body`.'
              purpose: {const: batch}
              expires_after[anchor]: {const: created_at}
              expires_after[seconds]: {type: integer, minimum: 1, maximum: 2592000}
    createBatch:
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/NewBatch'}
          example: {input_file_id: file-1a2b, endpoint: /v1/chat/completions, completion_window: 24h}

  responses:
    Task:
      description: The task.
      content: {application/json: {schema: {$ref: '#/components/schemas/Task'}}}
    Providers:
      description: Every provider.
      content: {application/json: {schema: {$ref: '#/components/schemas/ProviderReport'}}}
    Tasks:
      description: The tasks.
      content:
        application/json: {schema: {$ref: '#/components/schemas/TaskPage'}}
        application/x-ndjson: {schema: {$ref: '#/components/schemas/Task'}}
    Results:
      description: The rows.
      content:
        application/json: {schema: {$ref: '#/components/schemas/ResultPage'}}
        application/x-ndjson: {schema: {$ref: '#/components/schemas/RowResult'}}
        text/csv: {schema: {type: string}}
        application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}
    Snapshots:
      description: Server-sent events.
      content:
        text/event-stream:
          schema: {type: string}
          x-events:
            status: {$ref: '#/components/schemas/Snapshot'}
            done: {$ref: '#/components/schemas/Done'}
          example: |+
            event: done
            data: {"total":3,"completed":3,"failed":0,"cancelled":0}
            id: done

    Events:
      description: Server-sent events, and a comment now and then while there are none.
      content:
        text/event-stream:
          schema: {type: string}
          x-events:
            task: {$ref: '#/components/schemas/Event'}
            reset: {$ref: '#/components/schemas/Reset'}
          example: |+
            event: task
            data: {"id":"a","status":"completed","queue":"bulk","group":null,"error":null,"at":"2027-01-02T10:00:01Z"}
            id: 42

    Overviews:
      description: An `overview` event at once and then every second.
      content:
        text/event-stream:
          schema: {type: string}
          x-events:
            overview: {$ref: '#/components/schemas/Overview'}
    Models:
      description: The models of each provider that answered.
      content:
        application/json:
          schema:
            type: object
            required: [object, data]
            properties:
              object: {const: list}
              data: {type: array, items: {$ref: '#/components/schemas/AnyObject'}}
          example: {object: list, data: [{id: gpt-4o-mini, object: model, owned_by: system}]}
    FileContent:
      description: Its bytes.
      content: {application/octet-stream: {schema: {type: string, contentMediaType: application/x-ndjson}}}
    BadRequest:
      description: Something in the request is wrong. Nothing was changed.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: about:blank
            title: Bad Request
            status: 400
            detail: 'Line 2: type is required'
            errors: [{line: 2, field: type, detail: type is required}]
    NotFound:
      description: There is no such thing.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example: {type: 'about:blank', title: Not Found, status: 404, detail: There is no task with the id "a".}
    Conflict:
      description: The stored task, or its status, does not allow it.
      content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}
    TooLarge:
      description: The body is past its limit.
      content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}
    Problem:
      description: |
        401 without a valid key. 403 for a foreign `Host` or `Origin` where no keys are set. 408 for a body that
        stalled. 503, with `Retry-After`, while the store is away or if a large body found no room.
      content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}
    Relayed:
      description: The provider's answer, unchanged. It is a stream if the request asked for one.
      content:
        application/json: {schema: {$ref: '#/components/schemas/AnyObject'}}
        text/event-stream: {schema: {type: string}}
    RateLimited:
      description: The provider refused, or the call would wait for the quota for more than a minute.
      headers:
        Retry-After: {description: Seconds., schema: {type: integer}}
      content: {application/json: {schema: {$ref: '#/components/schemas/RelayError'}}}
    RelayError:
      description: The provider's own status and error, or Sluice's. 502 if the provider gave no usable answer, and 504 if it gave none in an hour.
      content:
        application/json: {schema: {$ref: '#/components/schemas/RelayError'}}
        text/plain: {schema: {type: string}}
    OpenAiError:
      description: An error.
      content: {application/json: {schema: {$ref: '#/components/schemas/OpenAiError'}}}
    Health:
      description: Up.
      content:
        application/json:
          schema:
            type: object
            required: [status, checks]
            properties:
              status: {type: string, enum: [UP, DOWN]}
              checks: {type: array, items: {$ref: '#/components/schemas/AnyObject'}}
          example: {status: UP, checks: []}

  schemas:
    AnyObject: {type: object, additionalProperties: true}
    Name: {type: string, minLength: 1, maxLength: 200, description: Any text without NUL.}
    Label: {type: [string, 'null']}
    TaskMetadata: {description: 'Any JSON. It comes back with the task, and is never sent to the provider.'}
    BatchStatus: {type: string, enum: [validating, failed, in_progress, finalizing, completed, expired, cancelling, cancelled]}
    FinishReason:
      type: string
      description: Why the answer of a completed `chat` or `responses` task ended.
      enum: [stop, tool_calls, length, content_filter]
    JobSteps:
      type: array
      items: {$ref: '#/components/schemas/Step'}
    RowInput:
      type: object
      description: Of a task of type `job`, which only a run makes.
      required: [plan, rerun, row]
      properties:
        plan: {type: integer, format: int64, description: Sluice's own number for the job's steps.}
        rerun: {type: boolean, description: Whether the job may have answers for it already.}
        row: {$ref: '#/components/schemas/AnyObject', description: The cells that the steps read.}
    RowStatus:
      type: string
      enum: [pending, queued, processing, completed, failed, cancelled]
    ErrorCode:
      type: string
      enum: [rate_limited, provider_error, connection, timeout, invalid_answer, bad_key, no_credit, unknown_model,
             forbidden, too_large, rejected, answer_too_large, refused, cut_off, expired, interrupted, internal]
    Result:
      description: The provider's answer with every field, even one that failed the task, a digest's result, or a pipeline's outputs by step name.
      anyOf:
        - $ref: '#/components/schemas/DigestResult'
        - $ref: '#/components/schemas/AnyObject'
        - type: 'null'
    NewTask:
      type: object
      description: A field that is null counts as left out.
      required: [type, input]
      additionalProperties: false
      properties:
        type: {$ref: '#/components/schemas/TaskType'}
        input: {$ref: '#/components/schemas/Input'}
        id: {$ref: '#/components/schemas/Name', description: Generated if left out. One id is one task.}
        title: {type: string, maxLength: 2000, description: Shown in snapshots. The id if left out.}
        queue: {$ref: '#/components/schemas/Name', description: 'Must exist. `default`, or `bulk` in a bulk request.'}
        group: {$ref: '#/components/schemas/Name', description: A free label for tasks that belong together.}
        priority: {type: integer, format: int32, default: 0, description: Higher starts first.}
        maxRetries: {type: integer, minimum: 0, maximum: 1000, default: 3, description: For each step.}
        timeout: {type: number, exclusiveMinimum: 0, maximum: 86400, default: 600, description: Seconds for one request.}
        notBefore: {type: string, format: date-time}
        deadline: {type: string, format: date-time, description: A task that is unfinished by then fails as `expired`.}
        callbackUrl: {type: string, format: uri, description: Its host must be in `SLUICE_CALLBACK_HOSTS`.}
        metadata: {$ref: '#/components/schemas/TaskMetadata'}
    BulkLine:
      anyOf:
        - $ref: '#/components/schemas/NewTask'
        - $ref: '#/components/schemas/RequestLine'
    RequestLine:
      type: object
      description: A line of a batch file, with its request in `body`, or else the request itself with any of these fields.
      additionalProperties: true
      anyOf: [{required: [body]}, {required: [messages]}, {required: [input]}]
      properties:
        custom_id: {type: [string, integer], description: Becomes the task's id.}
        method: {const: POST}
        url: {type: string, description: 'One of a batch''s endpoints, with or without `/v1`.'}
        body: {$ref: '#/components/schemas/AnyObject'}
        metadata: {$ref: '#/components/schemas/TaskMetadata'}
    Input:
      anyOf:
        - $ref: '#/components/schemas/ProviderRequest'
        - $ref: '#/components/schemas/DigestInput'
        - $ref: '#/components/schemas/PipelineInput'
        - $ref: '#/components/schemas/RowInput'
    ProviderRequest:
      type: object
      description: The provider's request body, passed on with every field. A task cannot have `stream` true.
      required: [model]
      additionalProperties: true
      properties:
        model: {$ref: '#/components/schemas/Name', description: Chooses the provider.}
    PipelineInput:
      type: object
      required: [steps]
      additionalProperties: false
      properties:
        steps: {type: array, minItems: 1, maxItems: 50, items: {$ref: '#/components/schemas/Step'}}
        row: {$ref: '#/components/schemas/AnyObject', description: The columns that the templates read.}
    Step:
      type: object
      description: Has one of `prompt`, `embed` and `split`. These and `system` are Mustache templates.
      required: [name]
      additionalProperties: false
      properties:
        name: {type: string, maxLength: 64, description: What later steps and the result call its output.}
        model: {$ref: '#/components/schemas/Name', description: Needed with `prompt` and `embed`.}
        prompt: {type: string, description: The output is the answer's text.}
        system: {type: string}
        schema: {$ref: '#/components/schemas/AnyObject', description: A JSON Schema. The output is the validated value.}
        params: {$ref: '#/components/schemas/AnyObject', description: Further fields of the request.}
        embed: {type: string, description: The output is this text's vector.}
        split: {type: string, description: The output is the array of this text's parts.}
        tokens: {type: integer, minimum: 1, maximum: 1000000, default: 1000, description: The most in one part.}
        forEach: {type: string, description: The path of an array. The step runs for each `item`.}
        if: {type: string, description: 'A path. Where it is false, null or empty, the output is null.'}
    DigestInput:
      type: object
      description: Has either `text` or `messages`.
      additionalProperties: false
      properties:
        text: {type: string}
        messages:
          type: array
          description: A conversation, as in a chat request.
          items: {$ref: '#/components/schemas/AnyObject'}
        collection: {type: string, description: The digests that this one is related to.}
        chatModel: {type: string}
        embeddingModel: {type: string}
    Note:
      type: object
      required: [title, summary, keyConclusions, codeSnippets, tags]
      properties:
        title: {type: string}
        summary: {type: string}
        keyConclusions: {type: array, items: {type: string}}
        codeSnippets:
          type: array
          items:
            type: object
            properties:
              language: {type: string}
              code: {type: string}
              description: {type: string}
        tags: {type: array, items: {type: string}}
    DigestResult:
      type: object
      description: A digest that has not completed has only the parts that it finished.
      additionalProperties: false
      properties:
        note: {$ref: '#/components/schemas/Note'}
        chunks:
          type: array
          items:
            type: object
            required: [text, embedding]
            properties:
              text: {type: string}
              embedding: {type: array, items: {type: number}}
        relations:
          type: array
          maxItems: 5
          items:
            type: object
            required: [target, type, confidence, description]
            properties:
              target: {type: string, description: A task's id.}
              type:
                type: string
                enum: [CAUSED_BY, LEADS_TO, RESOLVED_BY, SIMILAR_TO, CONTRADICTS, DEPENDS_ON, EXTENDS, REFERENCES]
              confidence: {type: number, minimum: 0.5, maximum: 1}
              description: {type: string}
    NewRates:
      type: object
      description: Dollars a million tokens, with at most 8 decimals.
      required: [input]
      properties:
        input: {type: number, minimum: 0, maximum: 100000}
        cachedInput: {type: number, minimum: 0, maximum: 100000, description: 'Read from the cache. Otherwise `input`.'}
        cacheWrite: {type: number, minimum: 0, maximum: 100000, description: 'Written to the cache. Otherwise `input`.'}
        cacheWrite1h: {type: number, minimum: 0, maximum: 100000, description: 'Written for an hour. Otherwise `cacheWrite`.'}
        output: {type: [number, 'null'], minimum: 0, maximum: 100000, description: 'Without it, an answer with output has no known cost.'}
    NewPrice:
      $ref: '#/components/schemas/NewRates'
      unevaluatedProperties: false
      properties:
        flex: {type: number, minimum: 0, maximum: 1, default: 1, description: 'The factor of this tier, with at most 4 decimals.'}
        batch: {type: number, minimum: 0, maximum: 1, default: 1, description: Likewise.}
        priority: {type: number, minimum: 0, maximum: 10, description: "Likewise. Without it, an answer of the provider's priority tier has no known cost."}
        maxOutputTokens: {type: integer, minimum: 1, description: The model's longest answer.}
        longPrompt:
          $ref: '#/components/schemas/NewRates'
          description: The rates of a whole request whose input has more than `above` tokens.
          required: [above]
          properties:
            above: {type: integer, minimum: 1}
    TenantSettings:
      type: object
      properties:
        name: {type: string, description: Cannot be changed.}
        weight: {type: integer, minimum: 1, maximum: 1000000, description: Its part of whatever tenants compete for.}
        models: {type: [array, 'null'], items: {type: string}, description: 'The models that it may use, with `*` for any text. Null is all.'}
        queues: {type: [array, 'null'], items: {type: string}, description: The queues that it may use. Null is all.}
        budget: {$ref: '#/components/schemas/BudgetSetting'}
        callbackSecret: {type: [string, 'null'], description: 'Signs its callbacks. A new tenant, or null, gets a random one.'}
    QueueSettings:
      type: object
      description: A limit of null is no limit.
      properties:
        name: {type: string, description: Cannot be changed.}
        concurrency: {type: [integer, 'null'], minimum: 1, maximum: 1000000, description: Most tasks running at once.}
        intervalCap: {type: [integer, 'null'], minimum: 1, maximum: 1000000, description: Most starts in an interval.}
        interval: {type: [integer, 'null'], format: int64, minimum: 0, maximum: 31622400000, description: The window of `intervalCap`. 0 is no limit.}
        carryoverIntervalCount: {type: boolean, description: Running tasks count against the next window.}
        strict: {type: boolean, description: A sliding window in place of a fixed one. Needs a cap and an interval.}
        paused: {type: boolean, description: Accepts tasks and starts none.}
        tokenBudget: {type: [integer, 'null'], format: int64, minimum: 0, description: Most `tokensUsed` and `tokensReserved` together.}
        tokensUsed:
          type: integer
          format: int64
          description: Since the queue was created. Ignored if sent.
        tokensReserved: {type: integer, format: int64, description: Held by requests in flight. Ignored if sent.}
        budget: {$ref: '#/components/schemas/BudgetSetting'}
    BudgetSetting:
      type: [object, 'null']
      description: Null removes the budget. What was spent in the period counts, also from before it was set or changed.
      required: [usd]
      properties:
        usd: {type: number, minimum: 0, maximum: 1000000}
        per: {type: [string, 'null'], enum: [day, month, null], description: 'When it renews, in UTC. Null is never.'}
        spent: {type: number, description: Ignored if sent.}
        reserved: {type: number, description: Ignored if sent.}
        renewsAt: {type: [string, 'null'], description: Ignored if sent.}
    RelayError:
      anyOf:
        - $ref: '#/components/schemas/OpenAiError'
        - {description: "The provider's own error, or Sluice's in Anthropic's shape.", additionalProperties: true}
    Metadata:
      type: [object, 'null']
      description: A key has at most 64 characters.
      maxProperties: 16
      additionalProperties: {type: string, maxLength: 512}
    NewBatch:
      type: object
      required: [input_file_id, endpoint, completion_window]
      properties:
        input_file_id: {type: string}
        endpoint: {type: string, enum: [/v1/chat/completions, /v1/embeddings, /v1/responses, /v1/messages, /chat/completions, /embeddings, /responses, /messages]}
        model: {$ref: '#/components/schemas/Name', description: For lines that name none.}
        completion_window: {type: string, pattern: '^[1-9][0-9]{0,5}[smhd]$', description: 'Such as `90m` or `7d`. Only `24h` starts afresh whenever a task completes.'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        output_expires_after:
          type: object
          required: [anchor, seconds]
          properties:
            anchor: {const: created_at}
            seconds: {type: integer, minimum: 1, maximum: 2592000}
