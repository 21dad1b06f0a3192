openapi: 3.1.0
info:
  title: Sluice
  version: 0.1.0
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
  - {name: Tasks, description: Submitting work and reading its results.}
  - {name: Queues, description: Limits on the starts of tasks.}
  - {name: Progress, description: Watching and steering many tasks at once.}
  - {name: Providers, description: What was learned of quotas and what was spent.}
  - {name: Relay, description: Live calls that share the quota with the backlog.}
  - {name: Batch, description: "OpenAI's Files and Batch API. Lines are sent as ordinary requests, at the ordinary price."}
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
        - $ref: '#/components/parameters/traceparent'
      requestBody:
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
      responses:
        '202': {$ref: '#/components/responses/Task', description: Stored.}
        '200': {$ref: '#/components/responses/Task', description: The same task was stored before.}
        '400': {$ref: '#/components/responses/BadRequest'}
        '409': {$ref: '#/components/responses/Conflict'}
        '413': {$ref: '#/components/responses/TooLarge'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      tags: [Tasks]
      operationId: listTasks
      summary: List or export tasks
      description: |
        A page ends early once its bodies pass 4 MB. With `Accept: application/x-ndjson` every match is streamed, a
        task on each line, and `limit` does not apply.
      parameters:
        - $ref: '#/components/parameters/queue'
        - $ref: '#/components/parameters/group'
        - {name: status, in: query, schema: {$ref: '#/components/schemas/Status'}}
        - {name: finishReason, in: query, schema: {type: string, enum: [stop, tool_calls, length, content_filter]}}
        - name: order
          in: query
          description: '`finished` lists finished tasks as they finish, misses none, and always has a `next`.'
          schema: {type: string, enum: [arrival, newest, finished], default: arrival}
        - name: bodies
          in: query
          description: False leaves out `input` and `result`.
          schema: {type: boolean, default: true}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/after'
      responses:
        '200':
          description: The tasks.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Task'}}
                  next: {$ref: '#/components/schemas/Next'}
              example: {items: [], next: null}
            application/x-ndjson:
              schema: {$ref: '#/components/schemas/Task'}
        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      tags: [Tasks]
      operationId: eraseGroup
      summary: Erase a group's tasks
      description: Every task of the group must be finished, and so must its batch, if it is one.
      parameters:
        - {name: group, in: query, required: true, schema: {$ref: '#/components/schemas/Name'}, example: tickets-jan}
        - $ref: '#/components/parameters/queue'
      responses:
        '204': {description: Erased.}
        '400': {$ref: '#/components/responses/BadRequest'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Problem'}

  /api/tasks/bulk:
    post:
      tags: [Tasks]
      operationId: submitTasks
      summary: Submit many tasks, all or none
      parameters:
        - name: queue
          in: query
          description: For tasks that name none.
          schema: {$ref: '#/components/schemas/Name', default: bulk}
        - {name: group, in: query, description: For tasks that name none., schema: {$ref: '#/components/schemas/Name'}}
        - {name: model, in: query, description: For requests that name none., schema: {$ref: '#/components/schemas/Name'}}
        - {name: type, in: query, description: For requests with an `input` and no `url`., schema: {type: string, enum: [chat, embeddings, responses]}}
        - $ref: '#/components/parameters/replace'
        - $ref: '#/components/parameters/traceparent'
      requestBody:
        required: true
        description: A task or a request on each line, or an array of them. At most 1 GB and 1,000,000 tasks.
        content:
          application/x-ndjson:
            schema: {$ref: '#/components/schemas/BulkLine'}
          application/json:
            schema: {type: array, items: {$ref: '#/components/schemas/BulkLine'}}
            example:
              - {id: colour-1, type: embeddings, input: {model: text-embedding-3-small, input: red}}
              - {id: colour-2, type: embeddings, input: {model: text-embedding-3-small, input: green}}
      responses:
        '202':
          description: All are stored.
          content:
            application/json:
              schema:
                type: object
                required: [accepted, duplicates]
                properties:
                  accepted: {type: integer}
                  duplicates: {type: integer, description: 'Tasks that were stored before, and are not run again.'}
              example: {accepted: 2, duplicates: 0}
        '400': {$ref: '#/components/responses/BadRequest'}
        '409': {$ref: '#/components/responses/Conflict'}
        '413': {$ref: '#/components/responses/TooLarge'}
        default: {$ref: '#/components/responses/Problem'}

  /api/tasks/{id}:
    parameters:
      - $ref: '#/components/parameters/taskId'
    get:
      tags: [Tasks]
      operationId: getTask
      summary: Read a task, or wait for it
      parameters:
        - $ref: '#/components/parameters/wait'
      responses:
        '200': {$ref: '#/components/responses/Task'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      tags: [Tasks]
      operationId: eraseTask
      summary: Erase a finished task
      description: Its input, answers, vectors and error text go. The sums of usage stay. A batch's task gets a 409 until the batch has ended.
      responses:
        '204': {description: Erased.}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Problem'}

  /api/tasks/{id}/cancel:
    parameters:
      - $ref: '#/components/parameters/taskId'
    post:
      tags: [Tasks]
      operationId: cancelTask
      summary: Cancel a task
      description: A running task's connection to its provider is closed. A finished task is left as it is.
      responses:
        '200': {$ref: '#/components/responses/Task'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Problem'}

  /api/tasks/{id}/retry:
    parameters:
      - $ref: '#/components/parameters/taskId'
    post:
      tags: [Tasks]
      operationId: retryTask
      summary: Queue a failed or cancelled task again
      description: It keeps its finished steps, gets fresh retries, and loses a deadline that has passed.
      responses:
        '200': {$ref: '#/components/responses/Task'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Problem'}

  /api/tasks/{id}/requests:
    parameters:
      - $ref: '#/components/parameters/taskId'
    get:
      tags: [Tasks]
      operationId: listRequests
      summary: List a task's requests to providers
      responses:
        '200':
          description: The task's rows in the ledger, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Request'}}
              example:
                items:
                  - step: chat
                    provider: default
                    model: gpt-4o-mini
                    sentAt: '2027-01-02T10:00:00.012Z'
                    duration: 806
                    status: 200
                    outcome: ok
                    usage: {inputTokens: 14, outputTokens: 2}
                    error: null
                    providerRequestId: req_8f2a
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Problem'}

  /api/queues:
    get:
      tags: [Queues]
      operationId: listQueues
      summary: List the queues
      responses:
        '200':
          description: Every queue, by name.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Queue'}}
        default: {$ref: '#/components/responses/Problem'}

  /api/queues/{name}:
    put:
      tags: [Queues]
      operationId: putQueue
      summary: Create a queue, or change the settings that are sent
      description: A new queue has no limits. There can be 1,000 queues.
      parameters:
        - {name: name, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}, example: nightly}
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/QueueSettings', unevaluatedProperties: false}
            example: {concurrency: 8, intervalCap: 500, interval: 60000}
      responses:
        '200':
          description: The queue as it now is.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Queue'}
        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}

  /api/queue/status:
    get:
      tags: [Progress]
      operationId: getSnapshot
      summary: Take a snapshot
      parameters:
        - $ref: '#/components/parameters/queue'
        - $ref: '#/components/parameters/group'
        - $ref: '#/components/parameters/tasks'
      responses:
        '200':
          description: The snapshot.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Snapshot'}
        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}

  /api/queue/stream:
    get:
      tags: [Progress]
      operationId: streamSnapshots
      summary: Follow snapshots to the end
      description: A `status` event at once and every second. When there were tasks and none is active, `done` ends it.
      parameters:
        - $ref: '#/components/parameters/queue'
        - $ref: '#/components/parameters/group'
        - $ref: '#/components/parameters/tasks'
        - $ref: '#/components/parameters/lastEventId'
      responses:
        '200':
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

        '204': {description: 'The answer to `Last-Event-ID: done`, which stops an EventSource.'}
        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}

  /api/events:
    get:
      tags: [Progress]
      operationId: streamEvents
      summary: Follow every change of status
      description: Resumes with no gap or repeat, on any replica. With no cursor it starts from now.
      parameters:
        - $ref: '#/components/parameters/queue'
        - $ref: '#/components/parameters/group'
        - name: after
          in: query
          description: An event's id, or 0 for the oldest that is kept. `Last-Event-ID` overrides it.
          schema: {type: integer, format: int64, minimum: 0}
        - $ref: '#/components/parameters/lastEventId'
      responses:
        '200':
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

        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}

  /api/queue/cancel:
    post:
      tags: [Progress]
      operationId: cancelTasks
      summary: Cancel waiting tasks
      description: With no filter, only those of the `default` queue. A batch that is still validating is cancelled if its tasks would match.
      parameters:
        - $ref: '#/components/parameters/queue'
        - $ref: '#/components/parameters/group'
        - {name: running, in: query, description: Aborts running tasks too., schema: {type: boolean, default: false}}
        - $ref: '#/components/parameters/tasks'
      responses:
        '200':
          description: How many were cancelled, and how things stand now.
          content:
            application/json:
              schema:
                type: object
                required: [cancelled, queue]
                properties:
                  cancelled: {type: integer, examples: [120]}
                  queue: {$ref: '#/components/schemas/Snapshot'}
        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}

  /api/queue/retry:
    post:
      tags: [Progress]
      operationId: retryTasks
      summary: Queue failed or cancelled tasks again
      description: With no filter, only those of the `default` queue.
      parameters:
        - $ref: '#/components/parameters/queue'
        - $ref: '#/components/parameters/group'
        - {name: status, in: query, schema: {type: string, enum: [failed, cancelled], default: failed}}
      responses:
        '200':
          description: How many were queued.
          content:
            application/json:
              schema:
                type: object
                required: [retried]
                properties:
                  retried: {type: integer}
              example: {retried: 4}
        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}

  /api/groups:
    get:
      tags: [Progress]
      operationId: listGroups
      summary: List the groups that have tasks
      description: Active groups first, longest active at the top, then those that changed last. A group has an item for each queue that it is in.
      parameters:
        - $ref: '#/components/parameters/queue'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/after'
      responses:
        '200':
          description: A page of groups.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Group'}}
                  next: {$ref: '#/components/schemas/Next'}
              example:
                items:
                  - {group: tickets-jan, queue: bulk, total: 9, queued: 4, processing: 1, completed: 4, failed: 0,
                     cancelled: 0, incomplete: 0, active: 5}
                next: null
        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}

  /api/overview:
    get:
      tags: [Progress]
      operationId: streamOverview
      summary: Follow what the dashboard's first page shows
      responses:
        '200':
          description: An `overview` event at once and then every second.
          content:
            text/event-stream:
              schema: {type: string}
              x-events:
                overview: {$ref: '#/components/schemas/Overview'}
        default: {$ref: '#/components/responses/Problem'}

  /api/providers:
    get:
      tags: [Providers]
      operationId: listProviders
      summary: Show the limits learned, their use and any holds
      responses:
        '200': {$ref: '#/components/responses/Providers'}
        default: {$ref: '#/components/responses/Problem'}

  /api/providers/{name}/resume:
    post:
      tags: [Providers]
      operationId: resumeProvider
      summary: End a provider's holds now
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}, example: default}
      responses:
        '200': {$ref: '#/components/responses/Providers'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Problem'}

  /api/usage:
    get:
      tags: [Providers]
      operationId: getUsage
      summary: Sum requests and tokens
      description: Relayed calls are included, with no queue or group.
      parameters:
        - name: by
          in: query
          description: What to split the sums by.
          explode: false
          schema: {type: array, items: {type: string, enum: [key, model, queue, group, day]}}
          example: [model, day]
        - {name: from, in: query, description: The first UTC day., schema: {type: string, format: date}}
        - {name: to, in: query, description: The last UTC day., schema: {type: string, format: date}}
        - $ref: '#/components/parameters/queue'
        - $ref: '#/components/parameters/group'
      responses:
        '200':
          description: The sums, each with the fields that `by` names.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/UsageSum'}}
              example:
                items: [{model: gpt-4o-mini, day: '2027-01-02', requests: 120, inputTokens: 48000, outputTokens: 9100}]
        '400': {$ref: '#/components/responses/BadRequest'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/chat/completions:
    post:
      tags: [Relay]
      operationId: relayChatCompletion
      summary: Relay a chat completion
      parameters:
        - $ref: '#/components/parameters/traceparent'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ProviderRequest'}
            example: {model: gpt-4o-mini, messages: [{role: user, content: Name a river.}]}
      responses:
        '200': {$ref: '#/components/responses/Relayed'}
        '429': {$ref: '#/components/responses/RateLimited'}
        default: {$ref: '#/components/responses/RelayError'}

  /v1/responses:
    post:
      tags: [Relay]
      operationId: relayResponse
      summary: Relay a call to the Responses API
      parameters:
        - $ref: '#/components/parameters/traceparent'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ProviderRequest'}
            example: {model: gpt-4o-mini, input: Name a river.}
      responses:
        '200': {$ref: '#/components/responses/Relayed'}
        '429': {$ref: '#/components/responses/RateLimited'}
        default: {$ref: '#/components/responses/RelayError'}

  /v1/embeddings:
    post:
      tags: [Relay]
      operationId: relayEmbeddings
      summary: Relay a call for embeddings
      parameters:
        - $ref: '#/components/parameters/traceparent'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ProviderRequest'}
            example: {model: text-embedding-3-small, input: [red, green]}
      responses:
        '200': {$ref: '#/components/responses/Relayed'}
        '429': {$ref: '#/components/responses/RateLimited'}
        default: {$ref: '#/components/responses/RelayError'}

  /v1/models:
    get:
      tags: [Relay]
      operationId: listModels
      summary: List the providers' models that Sluice would route to them
      responses:
        '200':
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
        default: {$ref: '#/components/responses/OpenAiError'}

  /v1/files:
    post:
      tags: [Batch]
      operationId: uploadFile
      summary: Upload a batch's input
      requestBody:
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
      responses:
        '200': {$ref: '#/components/responses/File'}
        default: {$ref: '#/components/responses/OpenAiError'}
    get:
      tags: [Batch]
      operationId: listFiles
      summary: List files
      parameters:
        - {name: purpose, in: query, schema: {type: string}, example: batch_output}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc], default: desc}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 10000}}
        - $ref: '#/components/parameters/afterId'
      responses:
        '200':
          description: A page of files.
          content:
            application/json:
              schema:
                allOf: [{$ref: '#/components/schemas/OpenAiPage'}]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/File'}}
        default: {$ref: '#/components/responses/OpenAiError'}

  /v1/files/{id}:
    parameters:
      - $ref: '#/components/parameters/fileId'
    get:
      tags: [Batch]
      operationId: getFile
      summary: Describe a file
      responses:
        '200': {$ref: '#/components/responses/File'}
        default: {$ref: '#/components/responses/OpenAiError'}
    delete:
      tags: [Batch]
      operationId: deleteFile
      summary: Delete a file
      responses:
        '200':
          description: Deleted.
          content:
            application/json:
              schema:
                type: object
                required: [id, object, deleted]
                properties:
                  id: {type: string}
                  object: {const: file}
                  deleted: {const: true}
              example: {id: file-1a2b, object: file, deleted: true}
        default: {$ref: '#/components/responses/OpenAiError'}

  /v1/files/{id}/content:
    parameters:
      - $ref: '#/components/parameters/fileId'
    get:
      tags: [Batch]
      operationId: downloadFile
      summary: Download a file
      responses:
        '200':
          description: Its bytes.
          content:
            application/octet-stream:
              schema: {type: string, contentMediaType: application/x-ndjson}
        default: {$ref: '#/components/responses/OpenAiError'}

  /v1/batches:
    post:
      tags: [Batch]
      operationId: createBatch
      summary: Run a file as a batch
      description: Its lines become tasks in the `bulk` queue, in a group named by the batch's id.
      parameters:
        - $ref: '#/components/parameters/traceparent'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewBatch'}
            example: {input_file_id: file-1a2b, endpoint: /v1/chat/completions, completion_window: 24h}
      responses:
        '200': {$ref: '#/components/responses/Batch'}
        default: {$ref: '#/components/responses/OpenAiError'}
    get:
      tags: [Batch]
      operationId: listBatches
      summary: List batches, newest first
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
        - $ref: '#/components/parameters/afterId'
      responses:
        '200':
          description: A page of batches.
          content:
            application/json:
              schema:
                allOf: [{$ref: '#/components/schemas/OpenAiPage'}]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Batch'}}
        default: {$ref: '#/components/responses/OpenAiError'}

  /v1/batches/{id}:
    parameters:
      - $ref: '#/components/parameters/batchId'
    get:
      tags: [Batch]
      operationId: getBatch
      summary: Read a batch
      responses:
        '200': {$ref: '#/components/responses/Batch'}
        default: {$ref: '#/components/responses/OpenAiError'}

  /v1/batches/{id}/cancel:
    parameters:
      - $ref: '#/components/parameters/batchId'
    post:
      tags: [Batch]
      operationId: cancelBatch
      summary: Cancel a batch
      description: Requests in flight finish, and their answers are kept.
      responses:
        '200': {$ref: '#/components/responses/Batch'}
        default: {$ref: '#/components/responses/OpenAiError'}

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
            application/openmetrics-text:
              schema: {type: string}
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
            application/yaml:
              schema: {type: string}
            application/json:
              schema: {$ref: '#/components/schemas/AnyObject'}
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
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Task'}
      responses:
        2XX: {description: Delivered.}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: One of `SLUICE_API_KEYS`. Where none are set, Sluice listens on loopback and needs no key.

  parameters:
    taskId: {name: id, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}, example: ticket-4711}
    fileId: {name: id, in: path, required: true, schema: {type: string}, example: file-1a2b}
    batchId: {name: id, in: path, required: true, schema: {type: string}, example: batch_3c4d}
    queue: {name: queue, in: query, description: Only this queue., schema: {$ref: '#/components/schemas/Name'}}
    group: {name: group, in: query, description: Only this group., schema: {$ref: '#/components/schemas/Name'}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    after: {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
    afterId: {name: after, in: query, description: The `last_id` of the page before., schema: {type: string}}
    tasks:
      name: tasks
      in: query
      description: How many tasks a snapshot shows.
      schema: {type: integer, minimum: 0, maximum: 1000, default: 50}
    wait:
      name: wait
      in: query
      description: Answers as soon as the task is finished, or as it stands after this many seconds.
      schema: {type: number, minimum: 0, maximum: 3600, default: 0}
    replace:
      name: replace
      in: query
      description: Lets other content replace a completed task of the same id.
      schema: {type: boolean, default: false}
    lastEventId: {name: Last-Event-ID, in: header, description: Sent by a client that reconnects., schema: {type: string}}
    traceparent:
      name: traceparent
      in: header
      description: The W3C trace that the work's spans continue, if tracing is on.
      schema: {type: string}

  responses:
    Task:
      description: The task.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Task'}
    Providers:
      description: Every provider.
      content:
        application/json:
          schema:
            type: object
            required: [items]
            properties:
              items: {type: array, items: {$ref: '#/components/schemas/Provider'}}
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
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    TooLarge:
      description: The body is past its limit.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Problem:
      description: |
        401 without a valid key. 403 for a foreign `Host` or `Origin` where no keys are set. 408 for a body that
        stalled. 503, with `Retry-After`, while the store is away or if a large body found no room.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Relayed:
      description: The provider's answer, unchanged. It is a stream if the request asked for one.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/AnyObject'}
        text/event-stream:
          schema: {type: string}
    RateLimited:
      description: The provider refused, or the call would wait for the quota for more than a minute.
      headers:
        Retry-After: {description: Seconds., schema: {type: integer}}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/RelayError'}
    RelayError:
      description: The provider's own status and error, or Sluice's. 502 if the provider gave no usable answer, and 504 if it gave none in an hour.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/RelayError'}
        text/plain:
          schema: {type: string}
    OpenAiError:
      description: An error.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/OpenAiError'}
    File:
      description: The file.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/File'}
    Batch:
      description: The batch.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Batch'}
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
    Next: {type: [string, 'null'], description: 'The `after` of the next page, or null at the end.'}
    OptionalTime: {type: [string, 'null'], format: date-time}
    Status: {type: string, enum: [queued, processing, completed, failed, cancelled]}
    TaskType: {type: string, enum: [chat, embeddings, responses, digest]}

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
        metadata: {description: 'Any JSON. It comes back with the task, and is never sent to the provider.'}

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
        metadata: {description: 'Any JSON. It comes back with the task, and is never sent to the provider.'}

    Input:
      anyOf:
        - $ref: '#/components/schemas/ProviderRequest'
        - $ref: '#/components/schemas/DigestInput'

    ProviderRequest:
      type: object
      description: The provider's request body, passed on with every field. A task cannot have `stream` true.
      required: [model]
      additionalProperties: true
      properties:
        model: {$ref: '#/components/schemas/Name', description: Chooses the provider.}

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

    DigestResult:
      type: object
      description: A digest that has not completed has only the parts that it finished.
      additionalProperties: false
      properties:
        note:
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

    Task:
      type: object
      required: [id, type, title, queue, group, priority, maxRetries, timeout, notBefore, deadline, callbackUrl, status,
                 finishReason, addedAt, startedAt, finishedAt, duration, attempts, usage, error, errorCode, waiting,
                 callback]
      properties:
        id: {type: string}
        type: {$ref: '#/components/schemas/TaskType'}
        title: {type: string}
        queue: {type: string}
        group: {type: [string, 'null']}
        priority: {type: integer}
        maxRetries: {type: integer}
        timeout: {type: number, description: Seconds.}
        notBefore: {$ref: '#/components/schemas/OptionalTime'}
        deadline: {$ref: '#/components/schemas/OptionalTime'}
        callbackUrl: {type: [string, 'null']}
        status: {$ref: '#/components/schemas/Status'}
        finishReason:
          type: [string, 'null']
          description: Why the answer of a completed `chat` or `responses` task ended.
          enum: [stop, tool_calls, length, content_filter, null]
        addedAt: {type: string, format: date-time}
        startedAt: {$ref: '#/components/schemas/OptionalTime'}
        finishedAt: {$ref: '#/components/schemas/OptionalTime'}
        duration: {type: [integer, 'null'], description: From its first start to its end.}
        attempts: {type: integer, description: Its rows in the ledger.}
        usage: {$ref: '#/components/schemas/Usage'}
        error: {type: [string, 'null'], description: 'Why it failed or, while it waits to retry, why its last attempt did.'}
        errorCode:
          type: [string, 'null']
          enum: [rate_limited, provider_error, connection, timeout, invalid_answer, bad_key, no_credit, unknown_model,
                 forbidden, too_large, rejected, answer_too_large, refused, cut_off, expired, interrupted, internal, null]
        waiting: {$ref: '#/components/schemas/Waiting'}
        callback: {$ref: '#/components/schemas/Callback'}
        input: {$ref: '#/components/schemas/Input'}
        metadata: {description: 'As it was submitted, if the task has any.'}
        result:
          description: The provider's answer with every field, even one that failed the task, or a digest's result.
          anyOf:
            - $ref: '#/components/schemas/DigestResult'
            - $ref: '#/components/schemas/AnyObject'
            - type: 'null'
      examples:
        - id: ticket-4711
          type: chat
          title: ticket-4711
          queue: bulk
          group: tickets-jan
          priority: 0
          maxRetries: 3
          timeout: 600
          notBefore: null
          deadline: null
          callbackUrl: null
          status: completed
          finishReason: stop
          addedAt: '2027-01-02T10:00:00.008Z'
          startedAt: '2027-01-02T10:00:00.012Z'
          finishedAt: '2027-01-02T10:00:00.824Z'
          duration: 812
          attempts: 1
          usage: {inputTokens: 14, outputTokens: 2}
          error: null
          errorCode: null
          waiting: null
          callback: null
          input: {model: gpt-4o-mini, messages: [{role: user, content: 'Classify: my parcel is late.'}]}
          result: {object: chat.completion, choices: [{index: 0, message: {role: assistant, content: Shipping}}]}

    Usage:
      type: [object, 'null']
      description: Tokens, as the provider reported them.
      required: [inputTokens, outputTokens]
      properties:
        inputTokens: {type: integer, format: int64}
        outputTokens: {type: integer, format: int64}

    Waiting:
      type: [object, 'null']
      description: Why work is held back, or null if it is not.
      required: [reason, until, detail]
      properties:
        reason:
          type: string
          enum: [bad_key, no_credit, unknown_model, rejected, store_unavailable, handover, outage, token_budget, paused,
                 rate_limit, provider_concurrency, interval, concurrency, capacity, retry, not_before]
        until: {$ref: '#/components/schemas/OptionalTime', description: 'When Sluice will look again, if it knows.'}
        detail: {type: string}

    Callback:
      type: [object, 'null']
      description: How the delivery stands, once a task with a `callbackUrl` has finished.
      required: [status, attempts, lastAttemptAt, nextAttemptAt, error]
      properties:
        status: {type: string, enum: [pending, delivered, failed]}
        attempts: {type: integer}
        lastAttemptAt: {$ref: '#/components/schemas/OptionalTime'}
        nextAttemptAt: {$ref: '#/components/schemas/OptionalTime'}
        error: {type: [string, 'null']}

    Request:
      type: object
      required: [step, provider, model, sentAt, duration, status, outcome, error, usage, providerRequestId]
      properties:
        step: {type: string, description: "The task's type, or a digest's `summary`, `embed` or `relate`."}
        provider: {type: string}
        model: {type: string}
        sentAt: {type: string, format: date-time}
        duration: {type: [integer, 'null']}
        status: {type: [integer, 'null'], description: 'The HTTP status, if one came.'}
        outcome:
          type: string
          description: '`ok`, an `errorCode`, `cancelled`, `not_sent`, or `unknown` while no end is recorded.'
        usage: {$ref: '#/components/schemas/Usage'}
        error: {type: [string, 'null'], description: "Why it failed, in the provider's words if it gave any."}
        providerRequestId: {type: [string, 'null']}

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

    Queue:
      allOf: [{$ref: '#/components/schemas/QueueSettings'}]
      required: [name, concurrency, intervalCap, interval, carryoverIntervalCount, strict, paused, tokenBudget, tokensUsed,
                 tokensReserved]
      examples:
        - {name: nightly, concurrency: 8, intervalCap: 500, interval: 60000, carryoverIntervalCount: false,
           strict: false, paused: false, tokenBudget: null, tokensUsed: 57100, tokensReserved: 2400}

    Done:
      type: object
      required: [total, completed, failed, cancelled]
      properties:
        total: {type: integer}
        completed: {type: integer}
        failed: {type: integer}
        cancelled: {type: integer}

    Counts:
      allOf: [{$ref: '#/components/schemas/Done'}]
      required: [queued, processing, incomplete, active]
      properties:
        queued: {type: integer}
        processing: {type: integer}
        incomplete: {type: integer, description: Those of the completed whose `finishReason` is `length` or `content_filter`.}
        active: {type: integer, description: Queued and processing.}

    Snapshot:
      description: Covers all of a group's tasks or, with no group, the current run, which ends after five idle seconds.
      allOf: [{$ref: '#/components/schemas/Counts'}]
      required: [tasksPerSecond, etaSeconds, waiting, tasks]
      properties:
        tasksPerSecond: {type: number}
        etaSeconds: {type: [integer, 'null'], description: Null if nobody can say.}
        waiting: {$ref: '#/components/schemas/Waiting'}
        tasks:
          type: array
          description: Running tasks, then the latest finished, then the next to start.
          items:
            type: object
            required: [id, title, status]
            properties:
              id: {type: string}
              title: {type: string}
              status: {$ref: '#/components/schemas/Status'}
              duration: {type: integer}
              error: {type: string, description: Of a failed task.}
      examples:
        - total: 3
          queued: 2
          processing: 0
          completed: 1
          failed: 0
          cancelled: 0
          incomplete: 0
          active: 2
          tasksPerSecond: 0.9
          etaSeconds: 6
          waiting: {reason: rate_limit, until: '2027-01-02T10:00:07Z', detail: 'default/gpt-4o-mini: tokens per minute'}
          tasks: [{id: a, title: A, status: completed, duration: 812}]

    Group:
      allOf: [{$ref: '#/components/schemas/Counts'}]
      required: [group, queue]
      properties:
        group: {type: string}
        queue: {type: string}

    Event:
      type: object
      required: [id, status, queue, group, error, at]
      properties:
        id: {type: string, description: The task's id.}
        status: {$ref: '#/components/schemas/Status'}
        queue: {type: string}
        group: {type: [string, 'null']}
        error: {type: [string, 'null']}
        at: {type: string, format: date-time}

    Reset:
      type: object
      description: The cursor is not in the history that is kept. The stream goes on from the oldest event.
      required: [after]
      properties:
        after: {type: integer, format: int64}

    Overview:
      type: object
      required: [at, counts, progress, queues, groups, providers]
      properties:
        at: {type: string, format: date-time}
        counts: {$ref: '#/components/schemas/Counts', description: Of every stored task.}
        progress: {$ref: '#/components/schemas/Snapshot'}
        queues:
          type: array
          items:
            allOf: [{$ref: '#/components/schemas/Queue'}]
            required: [counts, progress]
            properties:
              counts: {$ref: '#/components/schemas/Counts'}
              progress:
                description: Null while the queue is idle.
                oneOf: [{$ref: '#/components/schemas/Snapshot'}, {type: 'null'}]
        groups:
          type: array
          description: A few groups, active ones first.
          items:
            type: object
            required: [group, queue, progress]
            properties:
              group: {type: string}
              queue: {type: string}
              progress: {$ref: '#/components/schemas/Snapshot'}
        providers: {type: array, items: {$ref: '#/components/schemas/Provider'}}

    Provider:
      type: object
      required: [name, simulated, rpm, tpm, maxConcurrency, share, models]
      properties:
        name: {type: string}
        simulated: {type: boolean, description: Whether it is the demo's.}
        rpm: {type: [integer, 'null'], description: The ceiling that was set.}
        tpm: {type: [integer, 'null'], description: The ceiling that was set.}
        maxConcurrency: {type: [integer, 'null'], description: The ceiling that was set.}
        share: {type: number, description: The part of the learned quota that the backlog may use.}
        models: {type: array, items: {$ref: '#/components/schemas/Model'}}
      examples:
        - name: default
          simulated: false
          rpm: null
          tpm: null
          maxConcurrency: null
          share: 1
          models:
            - model: gpt-4o-mini
              limits: [{name: requests, unit: requests, limit: 500, window: 60000, source: headers}]
              shareInUse: 0.97
              concurrencyLimit: null
              inFlight: 7
              hold: null
              requests: 120
              tokens: 57100
              refusals: 0

    Model:
      type: object
      description: Its `requests`, `tokens` and `refusals` count from when the current dispatcher began.
      required: [model, limits, shareInUse, concurrencyLimit, inFlight, hold, requests, tokens, refusals]
      properties:
        model: {type: string}
        limits:
          type: array
          items:
            type: object
            required: [name, unit, limit, window, source]
            properties:
              name: {type: string}
              unit: {type: string, enum: [requests, tokens]}
              limit: {type: integer, format: int64}
              window: {type: integer, format: int64}
              source: {type: string, enum: [headers, refusals]}
        shareInUse: {type: number, description: 'How much of the tightest limit was used lately, from 0 to 1.'}
        concurrencyLimit: {type: [integer, 'null']}
        inFlight: {type: integer}
        hold: {$ref: '#/components/schemas/Waiting'}
        requests: {type: integer, format: int64}
        tokens: {type: integer, format: int64}
        refusals: {type: integer, format: int64, description: Requests that got a 429.}

    UsageSum:
      type: object
      required: [requests, inputTokens, outputTokens]
      properties:
        key: {type: [string, 'null'], description: The name of the caller's key.}
        model: {type: string}
        queue: {type: [string, 'null']}
        group: {type: [string, 'null']}
        day: {type: string, format: date}
        requests: {type: integer, format: int64}
        inputTokens: {type: integer, format: int64}
        outputTokens: {type: integer, format: int64}

    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {const: 'about:blank'}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        errors:
          type: array
          description: The first faults, where a field or a line is to blame.
          items:
            type: object
            required: [detail]
            properties:
              line: {type: integer, minimum: 1}
              field: {type: string}
              detail: {type: string}

    OpenAiError:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [message, type, param, code]
          properties:
            message: {type: string}
            type: {type: string}
            param: {type: [string, 'null']}
            code: {type: [string, 'null']}
      examples:
        - error: {message: 'model is required, as a string', type: invalid_request_error, param: model, code: null}

    RelayError:
      anyOf:
        - $ref: '#/components/schemas/OpenAiError'
        - {description: The provider's own error., additionalProperties: true}

    OpenAiPage:
      type: object
      required: [object, data, first_id, last_id, has_more]
      properties:
        object: {const: list}
        data: {type: array}
        first_id: {type: string}
        last_id: {type: string}
        has_more: {type: boolean}

    UnixTime: {type: [integer, 'null'], format: int64, description: Seconds since 1970.}

    File:
      type: object
      required: [id, object, bytes, created_at, filename, purpose, status]
      properties:
        id: {type: string}
        object: {const: file}
        bytes: {type: integer, format: int64}
        created_at: {$ref: '#/components/schemas/UnixTime'}
        expires_at: {$ref: '#/components/schemas/UnixTime'}
        filename: {type: string}
        purpose: {type: string, enum: [batch, batch_output]}
        status: {const: processed}
      examples:
        - {id: file-1a2b, object: file, bytes: 5120, created_at: 1798884000, expires_at: null, filename: tickets.jsonl,
           purpose: batch, status: processed}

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
        endpoint: {type: string, enum: [/v1/chat/completions, /v1/embeddings, /v1/responses, /chat/completions, /embeddings, /responses]}
        model: {$ref: '#/components/schemas/Name', description: For lines that name none.}
        completion_window: {type: string, pattern: '^[1-9][0-9]{0,5}[smhd]$', description: 'Such as `90m` or `7d`. Only `24h` starts afresh whenever a task completes.'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        output_expires_after:
          type: object
          required: [anchor, seconds]
          properties:
            anchor: {const: created_at}
            seconds: {type: integer, minimum: 1, maximum: 2592000}

    Batch:
      type: object
      required: [id, object, endpoint, input_file_id, completion_window, status, created_at, request_counts]
      properties:
        id: {type: string}
        object: {const: batch}
        endpoint: {type: string}
        model: {type: string, description: If the batch was given one.}
        input_file_id: {type: string}
        completion_window: {type: string}
        status:
          type: string
          enum: [validating, failed, in_progress, finalizing, completed, expired, cancelling, cancelled]
        output_file_id: {type: [string, 'null']}
        error_file_id: {type: [string, 'null']}
        created_at: {$ref: '#/components/schemas/UnixTime'}
        expires_at: {$ref: '#/components/schemas/UnixTime'}
        in_progress_at: {$ref: '#/components/schemas/UnixTime'}
        finalizing_at: {$ref: '#/components/schemas/UnixTime'}
        completed_at: {$ref: '#/components/schemas/UnixTime'}
        failed_at: {$ref: '#/components/schemas/UnixTime'}
        expired_at: {$ref: '#/components/schemas/UnixTime'}
        cancelling_at: {$ref: '#/components/schemas/UnixTime'}
        cancelled_at: {$ref: '#/components/schemas/UnixTime'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        request_counts:
          type: object
          required: [total, completed, failed]
          properties:
            total: {type: integer}
            completed: {type: integer}
            failed: {type: integer}
        errors:
          type: [object, 'null']
          description: What is wrong with the input of a failed batch.
          properties:
            object: {const: list}
            data:
              type: array
              items:
                type: object
                properties:
                  code: {type: string}
                  message: {type: string}
                  param: {type: [string, 'null']}
                  line: {type: [integer, 'null']}
        usage:
          type: [object, 'null']
          properties:
            input_tokens: {type: integer, format: int64}
            input_tokens_details: {type: object, properties: {cached_tokens: {type: integer, format: int64}}}
            output_tokens: {type: integer, format: int64}
            output_tokens_details: {type: object, properties: {reasoning_tokens: {type: integer, format: int64}}}
            total_tokens: {type: integer, format: int64}
      examples:
        - {id: batch_3c4d, object: batch, endpoint: /v1/chat/completions, input_file_id: file-1a2b,
           completion_window: 24h, status: in_progress, created_at: 1798884000, expires_at: 1798970400,
           in_progress_at: 1798884001, request_counts: {total: 40, completed: 12, failed: 0}}
