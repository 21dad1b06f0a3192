package dev.sluice.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** A tenant's key, without its secret. Its name, which may be empty, goes into the ledger. */
public record TenantKey(String id, Tenant tenant, String name, boolean readOnly, String hash, long createdAt) {
    /** Begins every secret, so that a scanner of leaks can know one. */
    public static final String PREFIX = "sluice_";

    /** A secret is 256 random bits, so a slow or salted hash would add nothing. */
    public static String hashOf(String secret) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(secret.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
