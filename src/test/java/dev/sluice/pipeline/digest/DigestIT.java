package dev.sluice.pipeline.digest;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class DigestIT extends DigestTest {}
