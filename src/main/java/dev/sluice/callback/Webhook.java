package dev.sluice.callback;

import dev.sluice.config.CallbackSettings;
import dev.sluice.model.Delivery;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.support.json.Json;
import dev.sluice.tracker.TaskBodies;
import dev.sluice.tracker.TaskView;
import java.util.List;
import java.util.Objects;

/** One attempt's request, signed and ready to go. Its id and body are the same in every attempt. */
record Webhook(String url, String id, long timestamp, String signature, byte[] body, String taskId, long finishedAt) {
    /** Reads the task in the snapshot that the delivery came from. */
    static Webhook load(Sql sql, Delivery delivery, List<byte[]> keys, long now) {
        Task task = TaskTable.bySeqs(sql, List.of(delivery.task())).get(0);
        byte[] body = Json.bytes(TaskView.of(task, TaskBodies.load(sql, task), null, null));
        // The time keeps the ids of a new store apart from those that a receiver has seen from an old one.
        String id = "msg_" + task.finishedAt() + "_" + delivery.event();
        long timestamp = now / 1000;
        return new Webhook(
                Objects.requireNonNull(task.spec().callbackUrl()),
                id,
                timestamp,
                Signature.of(keysOf(sql, task.spec().tenant(), keys), id, timestamp, body),
                body,
                Tenant.shown(task.spec().id()),
                task.finishedAt());
    }

    private static List<byte[]> keysOf(Sql sql, Tenant tenant, List<byte[]> operators) {
        return tenant.isDefault()
                ? operators
                : List.of(CallbackSettings.keyOf(TenantTable.callbackSecret(sql, tenant)));
    }
}
