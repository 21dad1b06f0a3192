package dev.sluice.provider.routing;

import dev.sluice.config.ProviderSettings;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tier;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.Governor;
import dev.sluice.quota.GovernorPermit;
import dev.sluice.quota.ceilings.Ceilings;
import dev.sluice.quota.facts.Outlook;
import dev.sluice.quota.health.Probe;
import dev.sluice.quota.health.Standing;
import dev.sluice.store.SavedState;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Routes requests at dispatch: says whether a member of the model's pool has room, and gives the permit. */
public final class Router {
    /** A minute, and a margin for the time between a permit and its request. */
    private static final long CEILING_WINDOW_MS = 62_000;

    final Scheduler loop;
    final Origins origins;
    final KnownWidths widths = new KnownWidths();
    final Candidates candidates;
    final Failover failover;

    final BatchRoutes batches;
    final Providers providers;
    final RequestRoom room;
    private final Map<Provider, Member> members = new HashMap<>();

    private final MemberChoice choice;
    private Runnable onChange = () -> {};
    private boolean unsaved;

    /** Carries on from what the last dispatcher stored. */
    public Router(Providers providers, Origins origins, Scheduler loop, MemoryBudget memory, Sql sql) {
        this.providers = providers;
        this.origins = origins;
        this.loop = loop;
        this.room = new RequestRoom(memory, providers.mostSockets);
        var tried = new TriedMembers();
        var bound = new BoundRoutes(origins, () -> onChange.run());
        this.batches = new BatchRoutes(providers, bound);
        this.candidates = new Candidates(members, bound, tried, widths, loop);
        this.choice = new MemberChoice(candidates, tried, loop);
        this.failover = new Failover(candidates, tried);
        providers.all().forEach(provider -> members.put(provider, new Member(provider, restore(provider, sql), room)));
        byte[] savedWidths = SavedState.read(sql, KnownWidths.SAVED_AS);
        if (savedWidths != null) {
            widths.restore(savedWidths, providers);
        }
    }

    private Governor restore(Provider provider, Sql sql) {
        long now = loop.now();
        ProviderSettings settings = provider.settings();
        var governor = new Governor(
                settings.name(),
                new Ceilings(settings.rpm(), settings.tpm(), settings.maxConcurrency(), settings.share()));
        byte[] learned = SavedState.read(sql, savedAs(provider));
        if (learned != null) {
            governor.restore(learned, now);
        }
        RateRecords.recent(sql, limiterOf(provider), CEILING_WINDOW_MS, now)
                .forEach(spend -> governor.recall(spend.at(), spend.amount()));
        return governor;
    }

    /** What was learned at one address says nothing of another. */
    static String savedAs(Provider provider) {
        return limiterOf(provider) + "@" + provider.settings().baseUrl().getRawAuthority();
    }

    private static String limiterOf(Provider provider) {
        return "provider:" + provider.name();
    }

    static @Nullable RateRecord rateRecordOf(Provider provider, long tokens, long now) {
        return provider.settings().rpm() == 0 && provider.settings().tpm() == 0
                ? null
                : new RateRecord(limiterOf(provider), now, tokens, CEILING_WINDOW_MS);
    }

    /** Called whenever a request that had to wait might now go. */
    public void onChange(Runnable action) {
        onChange = action;
    }

    public Governor governor(Provider provider) {
        return member(provider).governor;
    }

    private Member member(Provider provider) {
        return Objects.requireNonNull(members.get(provider));
    }

    /** Why the quota does not allow the request now, or null if it does. */
    @Nullable
    Waiting check(Ticket ticket) {
        Pool pool = providers.pool(ticket.model());
        if (pool == null) {
            return new Waiting(Reason.UNKNOWN_MODEL, Waiting.INDEFINITELY, ticket.model() + ": no provider lists it");
        }
        return pool.hasSeveral()
                ? choice.check(ticket, pool, false)
                : member(pool.first()).check(ticket, loop.now());
    }

    /** The same for a task that only someone's question is about. It changes nothing. */
    public @Nullable Waiting peek(RequestEstimate target, long taskKey) {
        if (target.tier() == Tier.BATCH) {
            return batches.check(target);
        }
        Ticket ticket = Ticket.ofStart(target, taskKey);
        Pool pool = providers.pool(ticket.model());
        if (pool == null) {
            return check(ticket);
        }
        return pool.hasSeveral()
                ? choice.check(ticket, pool, true)
                : member(pool.first()).peek(ticket, loop.now());
    }

    /** Null unless the task's start would go to a provider that is held. */
    public @Nullable Probe nextProbe(RequestEstimate target, long taskKey) {
        Pool pool = providers.pool(target.model());
        if (pool == null || target.tier() == Tier.BATCH) {
            return null;
        }
        Member first = member(pool.first());
        return pool.hasSeveral()
                ? choice.nextProbe(Ticket.ofStart(target, taskKey), pool)
                : first.governor.nextProbe(first.nameFor(target.model()));
    }

    /** Whether only some members of its pool may take the request. */
    boolean narrowed(Ticket ticket) {
        return candidates.narrowed(ticket) && pooled(ticket.model()) != null;
    }

    private @Nullable Pool pooled(String model) {
        Pool pool = providers.pool(model);
        return pool != null && pool.hasSeveral() ? pool : null;
    }

    /** Names the members that a task waits for, if they are only some and another has room. Otherwise null. */
    public @Nullable String narrowRoute(RequestEstimate target, long taskKey) {
        Ticket ticket = Ticket.ofStart(target, taskKey);
        Pool pool = candidates.narrowed(ticket) ? pooled(ticket.model()) : null;
        if (pool == null || peek(target.unbound(), Probe.MINIMAL_KEY) != null) {
            return null;
        }
        List<String> names = candidates.of(ticket, pool).stream()
                .map(member -> member.provider.name())
                .toList();
        return names.isEmpty()
                ? null
                : List.of(target.model(), target.demand().flex(), names).toString();
    }

    /** Ends the holds that have had no task behind them for a while. Returns whether any hold is left. */
    public boolean lapseHolds(Predicate<String> hasTasks) {
        for (Member member : members.values()) {
            ProviderSettings settings = member.provider.settings();
            unsaved |= member.governor.lapseHolds(
                    name -> settings.modelsNamed(name).anyMatch(hasTasks), loop.now());
        }
        return members.values().stream().anyMatch(member -> member.governor.holdsAny());
    }

    /** Routes a request that {@link #check} has just allowed. */
    LocalPermit acquire(Ticket ticket) {
        Pool pool = Objects.requireNonNull(providers.pool(ticket.model()));
        Member member = pool.hasSeveral() ? choice.take(ticket, pool) : member(pool.first());
        return new LocalPermit(this, ticket, pool, member);
    }

    /** Counts a request that another replica has in flight, until the returned action is run. */
    public Runnable adopt(String model, @Nullable String providerName) {
        Pool pool = providers.pool(model);
        if (pool == null) {
            return () -> {};
        }
        Member member = member(pool.namedOrFirst(providerName));
        GovernorPermit permit = member.governor.adopt(member.nameFor(model), loop.now());
        return () -> {
            permit.refund();
            changed();
        };
    }

    /** Whether the model is on hold wherever it is served, and only probes go through. */
    public boolean probing(String model) {
        return everywhere(model, Member::probing);
    }

    /** The same of the members that may take this request. */
    boolean probing(Ticket ticket) {
        Pool pool = pooled(ticket.model());
        return pool == null ? probing(ticket.model()) : choice.probing(ticket, pool);
    }

    /** Whether only another task's request can tell if the model's last failures were the providers' fault. */
    public boolean inDoubt(String model) {
        return everywhere(model, (member, same) -> member.standing(same) != Standing.WORKING);
    }

    private boolean everywhere(String model, BiPredicate<Member, String> test) {
        Pool pool = providers.pool(model);
        if (pool == null) {
            return false;
        }
        for (Provider provider : pool.members()) {
            if (!test.test(member(provider), model)) {
                return false;
            }
        }
        return true;
    }

    /** Of the members that work on the model's backlog. */
    public @Nullable Outlook outlook(String model, List<TokenDemand> upcoming) {
        return Outlook.ofPool(
                Candidates.preferring(serving(model), member -> member.standing(model) != Standing.HELD).stream()
                        .map(member -> member.governor.outlook(member.nameFor(model), upcoming, loop.now()))
                        .filter(Objects::nonNull)
                        .toList());
    }

    /** Whether the provider stands by for this model, by its name there, and takes none of its backlog now. */
    boolean standsBy(Provider provider, String name) {
        return provider.settings()
                .modelsNamed(name)
                .noneMatch(model -> serving(model).contains(member(provider)));
    }

    private List<Member> serving(String model) {
        Pool pool = providers.pool(model);
        return pool == null
                ? List.of()
                : candidates.serving(
                        model, pool, pool.members().stream().map(this::member).toList());
    }

    public void resume(Provider provider) {
        governor(provider).resume(loop.now());
        candidates.resume(member(provider));
        widths.forgetSetBy(provider);
        changed();
    }

    /** What has been learned, to be saved, or nothing if nothing was learned since the last call. */
    public Map<String, byte[]> takeUnsaved() {
        Map<String, byte[]> states = new HashMap<>();
        if (unsaved) {
            members.forEach((provider, member) -> states.put(savedAs(provider), member.governor.save()));
            if (members.size() > 1) {
                states.put(KnownWidths.SAVED_AS, widths.save());
            }
        }
        unsaved = false;
        return states;
    }

    void changed() {
        unsaved = true;
        onChange.run();
    }
}
