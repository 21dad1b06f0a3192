package dev.sluice.web.openai;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class RelayRoutesIT extends RelayRoutesTest {}
