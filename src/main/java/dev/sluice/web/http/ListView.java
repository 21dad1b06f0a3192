package dev.sluice.web.http;

/** A view that may be long, and so is not written on the event loop. */
public interface ListView {}
