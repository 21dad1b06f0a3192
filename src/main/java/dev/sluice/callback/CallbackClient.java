package dev.sluice.callback;

import dev.sluice.config.CallbackSettings;
import dev.sluice.model.CallbackHost;
import dev.sluice.provider.transport.ConnectionFailure;
import dev.sluice.provider.transport.Network;
import dev.sluice.provider.wire.RetryHint;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/** One request to a receiver. It follows no redirect, keeps nothing of the answer's body, and always has a result. */
final class CallbackClient {
    static final int TIMEOUT_MS = 15_000;

    /** A short body is read so that the connection can be used again. */
    private static final int MOST_BYTES_READ = 64 * 1024;

    /** {@code status} is 0 if none came, and {@code error} null if the receiver took the callback. */
    record Result(int status, @Nullable String error, long retryAfterMs) {
        static Result unanswered(String error) {
            return new Result(0, error, 0);
        }
    }

    private final Scheduler loop;
    private final Promise<Result> done = Promise.promise();
    private @Nullable HttpClientRequest request;
    private @Nullable Result answered;
    private long bytesRead;

    private CallbackClient(Scheduler loop) {
        this.loop = loop;
    }

    static Future<Result> send(
            Network network, HttpClient client, CallbackSettings settings, Webhook webhook, Scheduler loop) {
        try {
            // The list may have changed since the task was accepted.
            settings.check(webhook.url());
        } catch (ApiError refusal) {
            return Future.succeededFuture(Result.unanswered(refusal.detail()));
        }
        var post = new CallbackClient(loop);
        Scheduler.Timer deadline =
                loop.at(loop.now() + TIMEOUT_MS, () -> post.cut("No answer came within " + TIMEOUT_MS / 1000 + " s."));
        RequestOptions target = optionsFor(webhook);
        network.open(client, target, network.proxyFor(target))
                .onComplete(opened -> post.write(opened, webhook.body()), post::broken);
        return post.done.future().onComplete(result -> deadline.cancel());
    }

    /** Connects to the very host and port that were checked, and leaves the client no URL to read differently. */
    private static RequestOptions optionsFor(Webhook webhook) {
        CallbackHost receiver = CallbackHost.of(webhook.url());
        URI url = URI.create(webhook.url());
        return new RequestOptions()
                .setMethod(HttpMethod.POST)
                .setSsl(url.getScheme().equals("https"))
                .setHost(receiver.host())
                .setPort(receiver.port())
                .setURI((url.getRawPath().isEmpty() ? "/" : url.getRawPath())
                        + (url.getRawQuery() == null ? "" : "?" + url.getRawQuery()))
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                .putHeader(HttpHeaders.USER_AGENT, "sluice")
                .putHeader("webhook-id", webhook.id())
                .putHeader("webhook-timestamp", String.valueOf(webhook.timestamp()))
                .putHeader("webhook-signature", webhook.signature());
    }

    private void write(HttpClientRequest opened, byte[] body) {
        opened.exceptionHandler(this::broken);
        if (done.future().isComplete()) {
            opened.reset();
            return;
        }
        request = opened;
        opened.send(Buffer.buffer(body)).onComplete(this::read, this::broken);
    }

    private void read(HttpClientResponse response) {
        int status = response.statusCode();
        var result = new Result(status, errorOf(status), RetryHint.stated(response.headers(), loop.now()));
        answered = result;
        response.exceptionHandler(this::broken)
                .endHandler(end -> done.tryComplete(result))
                .handler(part -> {
                    bytesRead += part.length();
                    if (bytesRead > MOST_BYTES_READ) {
                        close(result);
                    }
                });
    }

    private static @Nullable String errorOf(int status) {
        if (status == ConnectionFailure.PROXY_LOGIN_REQUIRED) {
            return "No connection: " + ConnectionFailure.PROXY_LOGIN_REFUSED;
        }
        String redirect = status / 100 == 3 ? ", and redirects are not followed" : "";
        return status / 100 == 2 ? null : "The receiver answered " + status + redirect + ".";
    }

    private void broken(Throwable cause) {
        cut((request == null ? "No connection: " : "The connection broke: ") + cause.getMessage());
    }

    /** Once a status has come it decides the result, even if the body then fails. */
    private void cut(String error) {
        close(answered == null ? Result.unanswered(error) : answered);
    }

    private void close(Result result) {
        if (done.tryComplete(result) && request != null) {
            request.connection().close().onFailure(ignored -> {});
        }
    }
}
