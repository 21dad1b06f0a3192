package dev.sluice.web.openai;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class StreamUsageIT extends StreamUsageTest {}
