package dev.sluice.intake;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.TaskType;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonMembers;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Files that people send in place of requests. Each is refused in one sentence: what it is, and what to do with it. */
public enum OtherFile {
    CSV("a CSV or TSV table", Advice.TABLE),
    WORKBOOK("a spreadsheet or another office file", Advice.TABLE),
    PARQUET("a Parquet or Arrow table", Advice.TABLE),
    JSON_ROWS("JSON data with no request in it (no body, messages or input)", Advice.TABLE),
    TEXT("plain text, not JSON", Advice.DOCUMENT),
    PDF("a PDF document", Advice.DOCUMENT),
    GZIP("a gzip archive", Advice.UNPACK),
    ZIP("a zip archive", Advice.UNPACK),
    ARCHIVE("a compressed or tar archive", Advice.UNPACK),
    FORM("a multipart form", "send the file itself as the body, as curl -T does, or the form to POST /v1/files"),
    RESULTS("the output of requests that have already run", "send the file of requests that it came from"),
    EXPORT(
            "an export of Sluice's tasks",
            "run them again with POST /api/queue/retry, or send only their id, type and input to POST /api/tasks/bulk"),
    TASKS("a task in Sluice's own format", "send it to POST /api/tasks/bulk"),
    FINE_TUNING(
            "fine-tuning data, with the answers in it",
            "upload it to your provider's fine-tuning service, which Sluice does not offer"),
    ANTHROPIC(
            "input for Anthropic's Message Batches",
            "rename each line's params to body, and send the lines to POST /api/tasks/bulk?type=messages"),
    GEMINI("input for Gemini's batch mode", "send it to Google, " + Advice.REWRITE),
    BEDROCK("input for Amazon Bedrock's batch inference", "send it to Bedrock, " + Advice.REWRITE),
    COMPLETIONS(
            "a request with a prompt, for an endpoint that Sluice only relays",
            "send it to your provider, " + Advice.REWRITE);

    /** Among a batch's errors. */
    static final String CODE = "unsupported_file";

    /** How much of a file's start tells its kind. */
    public static final int HEAD_BYTES = 4096;

    private static final Pattern OFFICE_ENTRY =
            Pattern.compile("\\[Content_Types]\\.xml|_rels/|docProps/|xl/work|opendocument");
    private static final Pattern ARCHIVE_MARK =
            Pattern.compile("BZh\\d1AY|\\x28\\xB5\\x2F\\xFD|\\xFD7zXZ|7z\\xBC\\xAF|Rar!\\x1A|(?s:.{257})ustar[\\x00 ]");

    private static final class Advice {
        static final String TABLE =
                "to run a prompt for each row, make it the table of a job with PUT /api/jobs/{name}/rows";
        static final String DOCUMENT = "put its text into a chat or digest task, and send that to POST /api/tasks";
        static final String UNPACK = "unpack it, and send the JSON Lines file that it holds";
        static final String REWRITE = "or rewrite its requests as OpenAI chat requests";

        private Advice() {}
    }

    private final String what;
    private final String sentence;

    OtherFile(String what, String advice) {
        this.what = what;
        this.sentence = "This is " + what + "; " + advice + ".";
    }

    /** Follows "This is". */
    public String what() {
        return what;
    }

    public ApiError refusal() {
        return new ApiError(400, sentence).coded(CODE);
    }

    /** What a file is that begins with these bytes, or null if it may hold JSON objects. */
    public static @Nullable OtherFile startingWith(byte[] head) {
        String start = new String(head, ISO_8859_1);
        if (start.startsWith("PK\3\4")) {
            return OFFICE_ENTRY.matcher(start).find() ? WORKBOOK : ZIP;
        } else if (start.startsWith("\u00D0\u00CF\u0011\u00E0")) {
            return WORKBOOK;
        } else if (start.startsWith("\u001F\u008B")) {
            return GZIP;
        } else if (start.startsWith("PAR1") || start.startsWith("ARROW1")) {
            return PARQUET;
        } else if (start.startsWith("%PDF-")) {
            return PDF;
        } else if (start.startsWith("--") && start.contains("form-data")) {
            return FORM;
        } else if (start.stripLeading().startsWith("{")) {
            return null;
        }
        return ARCHIVE_MARK.matcher(start).lookingAt() ? ARCHIVE : ofText(start);
    }

    private static @Nullable OtherFile ofText(String start) {
        // Only ASCII punctuation matters here, and that is the same in every encoding once these are gone.
        List<String> lines = start.replaceAll("[\\x00\\x80-\\xFF]|\"[^\"\\n]*\"", "")
                .lines()
                .filter(line -> !line.isBlank())
                .toList();
        if (lines.isEmpty() || lines.stream().map(String::strip).anyMatch(line -> "{[".indexOf(line.charAt(0)) >= 0)) {
            return null;
        }
        boolean columns = Stream.of(',', ';', '\t').anyMatch(separator -> {
            long[] counts = lines.stream()
                    .mapToLong(line -> line.chars().filter(c -> c == separator).count())
                    .toArray();
            return IntStream.range(1, counts.length).anyMatch(i -> counts[i] > 0 && counts[i] == counts[i - 1]);
        });
        return columns ? CSV : TEXT;
    }

    /** What a file is that has this line, or null if the line is meant as a request. */
    static @Nullable OtherFile withLine(JsonMembers line) {
        if (line.kind("body") == JsonToken.START_OBJECT) {
            return null;
        } else if (line.has("addedAt")) {
            return EXPORT;
        } else if (isTask(line)) {
            return TASKS;
        } else if (isResult(line)) {
            return RESULTS;
        } else if (!line.has("model") && isTrainingExample(line)) {
            return FINE_TUNING;
        } else if (line.hasAny("messages", "input", "url", "method")) {
            return null;
        } else if (line.hasAny("params", "requests")) {
            return ANTHROPIC;
        } else if (line.kind("request") == JsonToken.START_OBJECT || line.kind("contents") == JsonToken.START_ARRAY) {
            return GEMINI;
        } else if (line.has("modelInput")) {
            return BEDROCK;
        } else if (line.has("model") && line.has("prompt")) {
            return COMPLETIONS;
        }
        return line.hasAny("custom_id", "model") ? null : JSON_ROWS;
    }

    private static boolean isTask(JsonMembers line) {
        if (line.has("input")) {
            return line.has("type") || (line.kind("input") == JsonToken.START_OBJECT && !line.has("preferred_output"));
        }
        return line.kind("type") == JsonToken.VALUE_STRING
                && Arrays.stream(TaskType.values())
                        .anyMatch(type -> type.wireName().equals(line.text("type")));
    }

    private static boolean isResult(JsonMembers line) {
        return line.hasAny("modelOutput", "choices")
                || (line.has("usage") && !line.hasAny("messages", "input"))
                || (line.hasAny("custom_id", "key", "request") && line.hasAny("response", "result", "error"));
    }

    private static boolean isTrainingExample(JsonMembers line) {
        return line.hasAny("completion", "preferred_output", "conversations", "chosen")
                || (line.has("instruction") && line.has("output"))
                || "assistant".equals(line.read("messages", OtherFile::lastRole));
    }

    private static String lastRole(JsonParser messages) throws IOException {
        String role = "";
        while (messages.nextToken() != null) {
            if (messages.currentToken() == JsonToken.VALUE_STRING && "role".equals(messages.currentName())) {
                role = messages.getText();
            }
        }
        return role;
    }
}
