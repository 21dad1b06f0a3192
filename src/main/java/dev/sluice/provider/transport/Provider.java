package dev.sluice.provider.transport;

import dev.sluice.model.Price;
import java.util.function.Function;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.config.ProviderSettings;
import dev.sluice.model.Endpoint;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.support.Listeners;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import java.net.URI;
import java.net.URLEncoder;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One provider's address, key and pool of connections. It follows no redirect and retries nothing. */
public final class Provider {
    /** The governor and the dispatcher decide how many are used. */
    private static final int MOST_CONNECTIONS = 16_384;

    private static final int CONNECT_TIMEOUT_MS = 20_000;
    private static final CharSequence JSON = HttpHeaders.createOptimized("application/json");
    private static final CharSequence SLUICE = HttpHeaders.createOptimized("sluice");
    private static final Pattern AZURE_OPENAI_HOST =
            Pattern.compile("(?i).+\\.(openai|cognitiveservices|services\\.ai)\\.azure\\.(com|us|cn)\\.?(:\\d+)?");

    private final ProviderSettings settings;
    private final Secrets secrets;
    private final HttpClient client;
    private final String basePath;
    private final String query;
    private final CharSequence keyHeader;
    private final @Nullable CharSequence keyValue;
    private final Listeners<EndedRequest> watchers = new Listeners<>();
    private Function<String, @Nullable Price> prices = model -> null;

    public Provider(ProviderSettings settings, Vertx vertx) {
        this.settings = settings;
        this.secrets = new Secrets(settings);
        URI url = settings.baseUrl();
        boolean tls = url.getScheme().equals("https");
        // The authority is split here since URI finds no host in a name with an underscore, as containers have.
        String[] address = url.getRawAuthority().split(":(?=\\d+$)", 2);
        this.client = vertx.createHttpClient(
                new HttpClientOptions()
                        .setSsl(tls)
                        .setDefaultHost(address[0])
                        .setDefaultPort(address.length == 2 ? Integer.parseInt(address[1]) : tls ? 443 : 80)
                        .setConnectTimeout(CONNECT_TIMEOUT_MS)
                        .setMaxHeaderSize(64 * 1024)
                        .setMaxChunkSize(64 * 1024)
                        .setDecompressionSupported(tls),
                new PoolOptions().setHttp1MaxSize(MOST_CONNECTIONS));
        this.basePath = url.getRawPath().replaceAll("/+$", "");
        this.query = url.getRawQuery() == null ? "" : "?" + url.getRawQuery();
        boolean azure = isAzureOpenAi(url);
        String key = settings.apiKey().orElse(null);
        this.keyHeader = HttpHeaders.createOptimized(azure ? "api-key" : "authorization");
        this.keyValue = key == null ? null : HttpHeaders.createOptimized(azure ? key : "Bearer " + key);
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

    public WireFormat format() {
        return WireFormat.OPENAI;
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

    /** A request with a connection, of which nothing has been sent yet. */
    Future<HttpClientRequest> open(Endpoint endpoint, String model) {
        var options = new RequestOptions()
                .setMethod(endpoint == Endpoint.MODELS ? HttpMethod.GET : HttpMethod.POST)
                .setURI(pathFor(endpoint, model) + endpoint.path() + query);
        return client.request(options).map(request -> {
            request.putHeader(HttpHeaders.CONTENT_TYPE, JSON).putHeader(HttpHeaders.USER_AGENT, SLUICE);
            return keyValue == null ? request : request.putHeader(keyHeader, keyValue);
        });
    }

    /** Azure names the deployment in the path. A base URL that stops short of the name takes it from the model. */
    private String pathFor(Endpoint endpoint, String model) {
        int deployments = basePath.indexOf("/openai/deployments");
        if (deployments >= 0 && (endpoint == Endpoint.MODELS || endpoint == Endpoint.RESPONSES)) {
            return basePath.substring(0, deployments) + "/openai";
        }
        return basePath.endsWith("/openai/deployments")
                ? basePath + "/"
                        + URLEncoder.encode(model, UTF_8).replace("+", "%20").replace("..", "%2E%2E")
                : basePath;
    }
}
