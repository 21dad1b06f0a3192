package dev.sluice.support;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the enum constants in saved state, which another release may have written. */
public final class StoredNames {
    private StoredNames() {}

    /** Empty for a name that this release does not have. What was saved under it is then learned again. */
    public static <E extends Enum<E>> Optional<E> read(E[] constants, JsonNode name) {
        return Stream.of(constants)
                .filter(constant -> constant.name().equals(name.asText()))
                .findAny();
    }
}
