// The libraries load as plain scripts: their module builds need an import map, and that would be inline script.
export const { render } = globalThis.preact;
export const { useEffect, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } = globalThis.preactHooks;
export const { uPlot } = globalThis;
export const html = globalThis.htm.bind(globalThis.preact.h);
