package dev.sluice.model;

/** The provider routes that Sluice calls. */
public enum Endpoint {
    CHAT("/chat/completions"),
    EMBEDDINGS("/embeddings"),
    RESPONSES("/responses"),
    MODELS("/models");

    private final String path;

    Endpoint(String path) {
        this.path = path;
    }

    /** The path below a provider's base URL. */
    public String path() {
        return path;
    }
}
