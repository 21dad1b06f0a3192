package dev.sluice.openai;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class RequestFilesIT extends RequestFilesTest {}
