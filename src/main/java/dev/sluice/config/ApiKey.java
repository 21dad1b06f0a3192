package dev.sluice.config;

/** A key that callers present. Its name, which may be empty, goes into the ledger. */
public record ApiKey(String name, String secret) {
    @Override
    public String toString() {
        return name;
    }
}
