package dev.sluice.pipeline.structured;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.openai.OpenAiChatResponseMetadata;
import java.util.List;

/**
 * Notices that a server cut a prompt down to its context without saying so, as Ollama does. All that shows is the
 * count of prompt tokens, which is then either lower than the text can have, or the size of a context.
 */
final class Truncation {
    /** No context is this small. Such a count is a placeholder, or what was left after a cache. */
    private static final int LEAST_CREDIBLE_COUNT = 256;

    private static final int SMALLEST_USUAL_CONTEXT = 1024;
    private static final char FIRST_UNSPACED_SCRIPT = 0x2e80;
    private static final int CHARACTERS_PER_TOKEN = 4;

    private Truncation() {}

    /** Only the user's messages are counted: instructions recur, so a cache may have spared them. */
    static boolean happened(List<ChatMessage> sent, ChatResponse response) {
        int read = response.tokenUsage().inputTokenCount();
        if (read < LEAST_CREDIBLE_COUNT) {
            return false;
        }
        long fewest = 0;
        long usual = 0;
        for (ChatMessage message : sent) {
            if (message instanceof UserMessage user && user.hasSingleText()) {
                fewest += fewestTokens(user.singleText());
                usual += usualTokens(user.singleText());
            }
        }
        return read < 0.9 * fewest || (fillsAContext(read) && (isOllama(response) || read < 0.75 * usual));
    }

    /** Ollama keeps a whole context, or half of one and two tokens more. */
    private static boolean fillsAContext(int tokens) {
        return tokens >= SMALLEST_USUAL_CONTEXT - 1
                && (Integer.bitCount(tokens) == 1
                        || Integer.bitCount(tokens + 1) == 1
                        || Integer.bitCount(tokens - 2) == 1);
    }

    private static boolean isOllama(ChatResponse response) {
        return response.metadata() instanceof OpenAiChatResponseMetadata metadata
                && "fp_ollama".equals(metadata.systemFingerprint());
    }

    /** A word takes a token at least. A gateway that only estimates may count by characters, though. */
    private static long fewestTokens(String text) {
        long words = 0;
        for (int i = 0; i < text.length(); i++) {
            boolean first = i == 0 || Character.isWhitespace(text.charAt(i - 1));
            words += first && !Character.isWhitespace(text.charAt(i)) ? 1 : 0;
        }
        return Math.min(words + unspaced(text) / CHARACTERS_PER_TOKEN, text.length() / CHARACTERS_PER_TOKEN);
    }

    private static long usualTokens(String text) {
        return (text.length() + 2 * unspaced(text)) / CHARACTERS_PER_TOKEN;
    }

    private static long unspaced(String text) {
        return text.chars().filter(c -> c >= FIRST_UNSPACED_SCRIPT).count();
    }
}
