package dev.sluice.pipeline.digest;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class CollectionSearchIT extends CollectionSearchTest {}
