package dev.sluice.provider.transport;

import dev.sluice.support.KeepAlive;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.vertx.core.impl.VertxBuilder;
import io.vertx.core.impl.transports.JDKTransport;
import io.vertx.core.net.ClientOptionsBase;
import io.vertx.core.spi.VertxServiceProvider;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;

/**
 * How every Vert.x client here connects, be it to a provider, a callback's receiver or a collector: names are looked
 * up off the event loop, and silent connections are probed.
 *
 * <p>Vert.x has options for both, but a native image has neither its asynchronous resolver nor the epoll transport,
 * which alone heeds its keep-alive times.
 */
public final class OutboundTransport extends JDKTransport {
    /** Named in {@code META-INF/services}. */
    public static final class Installer implements VertxServiceProvider {
        @Override
        public void init(VertxBuilder builder) {
            builder.findTransport(new OutboundTransport(InetAddress::getByName));
        }
    }

    private final HostLookup lookup;

    OutboundTransport(HostLookup.Resolver resolver) {
        this.lookup = new HostLookup(resolver);
    }

    @Override
    public SocketAddress convert(io.vertx.core.net.SocketAddress address) {
        SocketAddress converted = super.convert(address);
        return converted instanceof InetSocketAddress inet && inet.isUnresolved()
                ? new HostLookup.NamedAddress(inet)
                : converted;
    }

    @Override
    public ChannelFactory<? extends Channel> channelFactory(boolean domainSocket) {
        return domainSocket ? super.channelFactory(true) : this::openChannel;
    }

    @Override
    public void configure(ClientOptionsBase options, boolean domainSocket, Bootstrap bootstrap) {
        super.configure(options, domainSocket, bootstrap);
        // A client's options, where it is off by default, would undo what the new channel was given.
        bootstrap.option(ChannelOption.SO_KEEPALIVE, true);
    }

    private Channel openChannel() {
        try {
            SocketChannel socket = SocketChannel.open();
            KeepAlive.enable(socket.socket());
            var channel = new NioSocketChannel(socket);
            channel.pipeline().addFirst(lookup);
            return channel;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
