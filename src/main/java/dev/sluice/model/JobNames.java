package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.regex.Pattern;

/** The names of a job's group and of its rows' tasks, which no other task may have. */
public final class JobNames {
    private static final int MAX_LENGTH = 100;
    private static final String MARK = "@job-";
    private static final Pattern RESERVED = Pattern.compile(MARK + "\\d+\\z");

    private JobNames() {}

    /** Checks a job's name as its tenant gave it, and returns it as it is stored. */
    public static String stored(Tenant tenant, String name) {
        if (name.codePointCount(0, name.length()) > MAX_LENGTH) {
            throw ApiError.badField("name", "must have 1 to " + MAX_LENGTH + " characters");
        }
        return tenant.stored(Names.check("name", name));
    }

    /** It holds the job's number, so that a later job of the same name starts with no usage and no events. */
    public static String group(String name, long job) {
        return name + MARK + job;
    }

    public static String taskId(Tenant tenant, long job, long slot) {
        return tenant.stored(slot + MARK + job);
    }

    public static long jobOf(String taskId) {
        return Long.parseLong(taskId.substring(taskId.indexOf(MARK) + MARK.length()));
    }

    public static long slotOf(String taskId) {
        return Long.parseLong(Tenant.shown(taskId.substring(0, taskId.indexOf(MARK))));
    }

    /** For the id or the group of a task that a caller submits. */
    public static void refuseReserved(String field, String name) {
        if (name.contains(MARK) && RESERVED.matcher(name).find()) {
            throw ApiError.badField(field, "cannot end in " + MARK + " and a number, which marks the tasks of a job");
        }
    }
}
