package dev.sluice.openai;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class BatchIT extends BatchTest {}
