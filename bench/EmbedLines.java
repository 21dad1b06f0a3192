import dev.langchain4j.model.embedding.onnx.allminilml6v2q.AllMiniLmL6V2QuantizedEmbeddingModel;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;

/**
 * Embeds the distinct lines of a file with all-MiniLM-L6-v2, in a fixed random order, for NoteIndexBenchmark.
 * Arguments: the text file, the most lines to embed, and the file to write, as 384 big-endian floats for each line.
 */
public final class EmbedLines {
    public static void main(String[] arguments) throws IOException {
        // The tokenizer's library would otherwise report its use over the network.
        System.setProperty("ai.djl.offline", "true");
        System.setProperty("OPT_OUT_TRACKING", "true");
        List<String> lines = new ArrayList<>(new LinkedHashSet<>(Files.readAllLines(Path.of(arguments[0]))));
        Collections.shuffle(lines, new Random(1));
        var model = new AllMiniLmL6V2QuantizedEmbeddingModel();
        try (var out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(Path.of(arguments[2]))))) {
            for (String line : lines.subList(0, Math.min(lines.size(), Integer.parseInt(arguments[1])))) {
                for (float value : model.embed(line).content().vector()) {
                    out.writeFloat(value);
                }
            }
        }
    }
}
