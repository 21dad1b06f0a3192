package dev.sluice.intake;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.model.Submission;
import dev.sluice.support.json.JsonFingerprint;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;

/**
 * The ids of a file's new tasks, with a hash of each one's content: at most 16 MB for a million. A real upload finds
 * repeats among its staged rows, which a dry run does not write.
 */
final class SeenIds {
    /** After growing five times, the table is just large enough for the largest file. */
    private static final int FIRST_SIZE = 1280;

    private final MessageDigest sha = JsonFingerprint.sha256();

    /** Open addressing, in which 0 is a free place. */
    private long[] ids = new long[FIRST_SIZE];

    private int[] contents = new int[ids.length];
    private int size;

    /** False if the same task came before. Throws a 409 if another had its id. */
    boolean add(Submission task) {
        long id = ByteBuffer.wrap(sha.digest(task.spec().id().getBytes(UTF_8))).getLong() | 1;
        int content = Arrays.hashCode(JsonFingerprint.of(task.input()))
                + task.spec().type().wireName().hashCode();
        int place = placeOf(id);
        if (ids[place] == id) {
            return KnownIds.duplicateOrConflict(
                    contents[place] == content, task.spec().id(), "an earlier line", "");
        }
        ids[place] = id;
        contents[place] = content;
        if (++size > 0.8 * ids.length) {
            grow();
        }
        return true;
    }

    private int placeOf(long id) {
        int place = (int) ((id >>> 1) % ids.length);
        while (ids[place] != 0 && ids[place] != id) {
            place = (place + 1) % ids.length;
        }
        return place;
    }

    private void grow() {
        long[] oldIds = ids;
        int[] oldContents = contents;
        ids = new long[4 * oldIds.length];
        contents = new int[ids.length];
        for (int i = 0; i < oldIds.length; i++) {
            if (oldIds[i] != 0) {
                int place = placeOf(oldIds[i]);
                ids[place] = oldIds[i];
                contents[place] = oldContents[i];
            }
        }
    }
}
