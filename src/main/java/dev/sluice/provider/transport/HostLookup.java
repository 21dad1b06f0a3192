package dev.sluice.provider.transport;

import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.handler.proxy.ProxyHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * Holds a new connection back until its host's address is known. The system's resolver is asked, so the hosts file
 * and search domains apply. It blocks, so each name has a thread, whose answer all who wait for that name share.
 */
@ChannelHandler.Sharable
final class HostLookup extends ChannelOutboundHandlerAdapter {
    interface Resolver {
        InetAddress resolve(String host) throws UnknownHostException;
    }

    /** Netty would resolve an {@link InetSocketAddress} on the event loop. A type that it does not know gets here. */
    static final class NamedAddress extends SocketAddress {
        private static final long serialVersionUID = 1L;

        private final InetSocketAddress unresolved;

        NamedAddress(InetSocketAddress unresolved) {
            this.unresolved = unresolved;
        }
    }

    private final Resolver resolver;
    private final Map<String, CompletableFuture<InetAddress>> underWay = new ConcurrentHashMap<>();
    private final Executor threads = Executors.newCachedThreadPool(new DefaultThreadFactory("sluice-lookup", true));

    HostLookup(Resolver resolver) {
        this.resolver = resolver;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The promise carries every result.
    public void connect(
            ChannelHandlerContext context, SocketAddress remote, SocketAddress local, ChannelPromise connected) {
        if (!(remote instanceof NamedAddress named)) {
            context.connect(remote, local, connected);
            return;
        }
        if (context.pipeline().get(ProxyHandler.class) != null) {
            // The proxy looks the name up, which this side of it may be unable to do.
            context.connect(named.unresolved, local, connected);
            return;
        }
        addressOf(named.unresolved.getHostString()).whenComplete((address, failure) -> {
            if (failure == null) {
                context.connect(new InetSocketAddress(address, named.unresolved.getPort()), local, connected);
            } else {
                connected.tryFailure(failure);
            }
        });
    }

    CompletableFuture<InetAddress> addressOf(String host) {
        var answer = new CompletableFuture<InetAddress>();
        CompletableFuture<InetAddress> earlier = underWay.putIfAbsent(host, answer);
        if (earlier != null) {
            return earlier;
        }
        threads.execute(() -> resolve(host, answer));
        return answer;
    }

    private void resolve(String host, CompletableFuture<InetAddress> answer) {
        try {
            InetAddress address = resolver.resolve(host);
            underWay.remove(host);
            answer.complete(address);
        } catch (UnknownHostException | RuntimeException e) {
            underWay.remove(host);
            answer.completeExceptionally(e);
        }
    }
}
