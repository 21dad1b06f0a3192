package dev.sluice.pipeline.steps.template;

import java.util.List;

/**
 * A name that is neither a step nor a known field, so it is taken for a column until the columns are known.
 *
 * @param field where the steps use it
 * @param within the cells whose sections it stands in, and whose field it may be instead
 * @param optional whether it stands in a section over an answer that may have any field
 */
public record CellUse(Path path, String field, List<Path> within, boolean optional) {}
