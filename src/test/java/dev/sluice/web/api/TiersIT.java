package dev.sluice.web.api;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class TiersIT extends TiersTest {}
