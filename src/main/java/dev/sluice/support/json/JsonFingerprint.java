package dev.sluice.support.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/**
 * Hashes what a JSON document says, in one pass and without a tree. White space, escapes and the spelling of a number
 * make no difference. Nor does the order of fields: an object's hash is the sum of its fields' hashes.
 */
public final class JsonFingerprint {
    private final JsonParser json;
    private final JsonStrings strings;
    private long textLength;

    private JsonFingerprint(JsonParser json, byte[] source) {
        this.json = json;
        this.strings = new JsonStrings(source, 0);
    }

    /** Both must be well formed. */
    public static boolean same(byte[] first, byte[] second) {
        return Arrays.equals(first, second) || Arrays.equals(of(first), of(second));
    }

    public static byte[] of(byte[] source) {
        try (JsonParser json = Json.FACTORY.createParser(source)) {
            MessageDigest hash = sha256();
            json.nextToken();
            new JsonFingerprint(json, source).addValue(hash);
            return hash.digest();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void addValue(MessageDigest hash) throws IOException {
        JsonToken token = json.currentToken();
        switch (token) {
            case START_OBJECT -> addText(hash, sumOfFields().toString(16));
            case START_ARRAY -> {
                long items = 0;
                for (; json.nextToken() != JsonToken.END_ARRAY; items++) {
                    addValue(hash);
                }
                addLength(hash, items);
            }
            case VALUE_STRING -> {
                textLength = 0;
                strings.read(json, (chars, offset, length) -> {
                    addChars(hash, chars, offset, length);
                    textLength += length;
                });
                addLength(hash, textLength);
            }
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> addText(hash, canonicalNumber(json.getText()));
            default -> {}
        }
        // Each value ends with its length and kind, so no two documents give the same bytes.
        hash.update((byte) (token.isNumeric() ? JsonToken.VALUE_NUMBER_INT : token).id());
    }

    private BigInteger sumOfFields() throws IOException {
        BigInteger sum = BigInteger.ZERO;
        MessageDigest field = sha256();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            addText(field, name);
            json.nextToken();
            addValue(field);
            sum = sum.add(new BigInteger(1, field.digest()));
        }
        return sum;
    }

    /** A whole number counts to its last digit, as a seed does. A fraction is the double that a provider reads. */
    private static String canonicalNumber(String text) {
        try {
            BigDecimal exact = new BigDecimal(text).stripTrailingZeros();
            return exact.scale() <= 0 ? exact.toString() : Double.toHexString(Double.parseDouble(text));
        } catch (NumberFormatException | ArithmeticException hugeExponent) {
            return text;
        }
    }

    private static void addText(MessageDigest hash, String text) {
        addChars(hash, text.toCharArray(), 0, text.length());
        addLength(hash, text.length());
    }

    private static void addChars(MessageDigest hash, char[] chars, int offset, int length) {
        ByteBuffer bytes = ByteBuffer.allocate(Character.BYTES * length);
        bytes.asCharBuffer().put(chars, offset, length);
        hash.update(bytes);
    }

    private static void addLength(MessageDigest hash, long length) {
        hash.update(ByteBuffer.allocate(Long.BYTES).putLong(0, length));
    }

    public static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
