package dev.sluice.provider.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.config.ProviderSettings;
import dev.sluice.config.Proxy;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Price;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.support.Listeners;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.net.URI;
import java.net.URLEncoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One provider's address, key and pool of connections. It follows no redirect and retries nothing. */
public final class Provider {
    /** A key that was replaced may still be valid, and an answer that is on its way may repeat it. */
    private static final int KEYS_KEPT_SECRET = 4;

    private static final CharSequence JSON = HttpHeaders.createOptimized("application/json");
    private static final CharSequence SLUICE = HttpHeaders.createOptimized("sluice");
    private static final Pattern AZURE_OPENAI_HOST =
            Pattern.compile("(?i).+\\.(openai|cognitiveservices|services\\.ai)\\.azure\\.(com|us|cn)\\.?(:\\d+)?");

    private final ProviderSettings settings;
    private final Connections connections;
    private final RequestOptions server;
    private final @Nullable Proxy proxy;
    private final ProviderKey key;
    private final Deque<String> recentKeys = new ArrayDeque<>();
    private final String basePath;
    private final String query;
    private final boolean azure;
    private final boolean anthropic;
    private final Listeners<EndedRequest> watchers = new Listeners<>();
    private Function<String, @Nullable Price> prices = model -> null;

    private volatile Secrets secrets;

    public Provider(ProviderSettings settings, Network network) {
        this.settings = settings;

        URI url = settings.baseUrl();
        boolean tls = url.getScheme().equals("https");
        // The authority is split here since URI finds no host in a name with an underscore, as containers have.
        String[] address = url.getRawAuthority().split(":(?=\\d+$)", 2);
        this.server = new RequestOptions()
                .setSsl(tls)
                .setHost(address[0])
                .setPort(address.length == 2 ? Integer.parseInt(address[1]) : tls ? 443 : 80);
        this.proxy = network.proxyFor(server);
        this.connections = new Connections(network, proxy, tls, settings.http2());
        this.basePath = url.getRawPath().replaceAll("/+$", "");
        this.query = url.getRawQuery() == null ? "" : "?" + url.getRawQuery();
        this.azure = isAzureOpenAi(url);
        this.anthropic = address[0].equalsIgnoreCase("api.anthropic.com");
        this.key = new ProviderKey(settings, network.vertx());
        this.secrets = secretsWithCurrentKey();
        key.onChange(() -> secrets = secretsWithCurrentKey());
    }

    private Secrets secretsWithCurrentKey() {
        Optional.ofNullable(key.value()).ifPresent(recentKeys::addFirst);
        if (recentKeys.size() > KEYS_KEPT_SECRET) {
            recentKeys.removeLast();
        }
        return new Secrets(settings, recentKeys, proxy);
    }

    /** By its host, or by the form of its URL, which a gateway in front of it keeps. */
    public static boolean isAzureOpenAi(URI url) {
        return AZURE_OPENAI_HOST.matcher(url.getRawAuthority()).matches()
                || url.getRawPath().contains("/openai/deployments")
                || (url.getRawQuery() != null && url.getRawQuery().contains("api-version="));
    }

    public String name() {
        return settings.name();
    }

    public ProviderSettings settings() {
        return settings;
    }

    public ProviderKey key() {
        return key;
    }

    public Secrets secrets() {
        return secrets;
    }

    /** Called once, at start-up. */
    public void usePrices(Function<String, @Nullable Price> byModel) {
        prices = byModel;
    }

    /** The present price of a model, by its name here. Any thread may ask. */
    public @Nullable Price priceOf(String model) {
        return prices.apply(model);
    }

    /** The watcher hears of every request as it ends, on the event loop. */
    public void watch(Consumer<EndedRequest> watcher) {
        watchers.add(watcher);
    }

    public void ended(EndedRequest request) {
        watchers.tell(request);
    }

    /** What a task's next request here will take of this process. */
    public Footprint footprint() {
        return connections.footprint();
    }

    /**
     * A request with a connection, of which nothing has been sent yet. A relayed one, which has a {@code streamer}, shares
     * its connection with no other, since its caller sets the pace at which it is read.
     */
    Future<Carrier> open(
            Endpoint endpoint, String model, Exchange.@Nullable Streamer streamer, BooleanSupplier wanted) {
        CallerParts caller = streamer == null ? CallerParts.NONE : streamer.parts();
        String callersQuery = caller.query().isEmpty() ? "" : (query.isEmpty() ? "?" : "&") + caller.query();
        var options = new RequestOptions(server)
                .setMethod(HttpMethod.valueOf(endpoint.method()))
                .setURI(pathFor(endpoint, model) + endpoint.pathOf(segment(caller.id())) + query + callersQuery);
        return (streamer == null ? connections.open(options, wanted) : connections.openAlone(options)).map(carrier -> {
            HttpClientRequest request = carrier.request();
            request.putHeader(HttpHeaders.CONTENT_TYPE, JSON).putHeader(HttpHeaders.USER_AGENT, SLUICE);
            if (carrier instanceof SharedStream && endpoint != Endpoint.EMBEDDINGS) {
                // A stream's window must bound its memory, and some providers begin every answer long before it is
                // ready.
                request.putHeader(HttpHeaders.ACCEPT_ENCODING, HttpHeaders.IDENTITY);
            }
            sign(request.headers(), endpoint, caller);
            return carrier;
        });
    }

    /** The same for a route of the Batch API. Its connection is never shared, so it can be cut at any time. */
    Future<HttpClientRequest> openBatchApi(HttpMethod method, String pathAndQuery) {
        String ownQuery = pathAndQuery.contains("?") ? query.replaceFirst("\\?", "&") : query;
        var options = new RequestOptions(server)
                .setMethod(method)
                .setURI(pathFor(Endpoint.MODELS, "") + pathAndQuery + ownQuery);
        return connections.openAlone(options).map(Carrier::request).map(request -> {
            request.putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE).putHeader(HttpHeaders.USER_AGENT, SLUICE);
            sign(request.headers(), Endpoint.CHAT, CallerParts.NONE);
            return request;
        });
    }

    private void sign(MultiMap headers, Endpoint endpoint, CallerParts caller) {
        // Anthropic lists its models only to a request with its own headers.
        WireFormat format = anthropic && !endpoint.runsModel() ? WireFormat.ANTHROPIC : WireFormat.of(endpoint);
        String secret = key.value();
        if (azure && secret != null && endpoint != Endpoint.MESSAGES) {
            headers.set("api-key", secret);
        } else {
            format.addHeaders(headers, secret, caller.headers());
        }
    }

    /** Azure names the deployment in the path. A base URL that stops short of the name takes it from the model. */
    private String pathFor(Endpoint endpoint, String model) {
        int deployments = basePath.indexOf("/openai/deployments");
        if (deployments >= 0 && (!endpoint.runsModel() || endpoint == Endpoint.RESPONSES)) {
            return basePath.substring(0, deployments) + "/openai";
        }
        return basePath.endsWith("/openai/deployments") ? basePath + "/" + segment(model) : basePath;
    }

    private static String segment(String name) {
        return name.isEmpty()
                ? name
                : URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("..", "%2E%2E");
    }
}
