package dev.sluice.provider.transport;

/**
 * What a request in flight takes of this process, apart from its body.
 *
 * @param sockets its part of one connection, in {@link #A_SOCKET}ths
 * @param bytes of the heap: its part of that connection's buffers, and the start of an answer, which arrives before its size is known
 */
public record Footprint(int sockets, long bytes) {
    public static final int A_SOCKET = SharedConnection.MOST_STREAMS;

    /** Over HTTP/1.1. */
    public static final Footprint ALONE = new Footprint(A_SOCKET, 40 << 10);

    private static final long STREAM_BYTES = SharedStream.FIRST_WINDOW + 1536;

    /** Over HTTP/2, as one of so many on a connection. */
    static Footprint amongStreams(int streams) {
        return new Footprint((A_SOCKET + streams - 1) / streams, STREAM_BYTES + ALONE.bytes / streams);
    }
}
