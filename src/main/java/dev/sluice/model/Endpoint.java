package dev.sluice.model;

/** The provider routes that Sluice calls. Each is relayed too, under {@code /v1}. */
public enum Endpoint {
    CHAT("POST", "/chat/completions"),
    EMBEDDINGS("POST", "/embeddings"),
    RESPONSES("POST", "/responses"),
    /** Anthropic's. */
    MESSAGES("POST", "/messages"),
    COMPLETIONS("POST", "/completions"),
    MODERATIONS("POST", "/moderations"),
    MODELS("GET", "/models"),
    MODEL("GET", "/models/{id}"),
    GET_RESPONSE("GET", "/responses/{id}"),
    DELETE_RESPONSE("DELETE", "/responses/{id}"),
    CANCEL_RESPONSE("POST", "/responses/{id}/cancel"),
    RESPONSE_INPUT("GET", "/responses/{id}/input_items");

    private static final String ID = "{id}";

    private final String method;
    private final String path;
    private final boolean runsModel;

    Endpoint(String method, String path) {
        this.method = method;
        this.path = path;
        this.runsModel = method.equals("POST") && !path.contains(ID);
    }

    public String method() {
        return method;
    }

    /** The path below a provider's base URL. */
    public String path() {
        return path;
    }

    /** The same for one model or response, whose id is already fit for a path. */
    public String pathOf(String id) {
        return path.replace(ID, id);
    }

    /** Whether it sets a model to work. The others draw on no quota and cost nothing. */
    public boolean runsModel() {
        return runsModel;
    }
}
