package dev.sluice.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.FilePayload;
import java.util.List;

/** The dashboard by the roles and names that a reader sees. */
record Screen(Page page) {
    Locator find(AriaRole role, String name) {
        return page.getByRole(role, new Page.GetByRoleOptions().setName(name).setExact(true));
    }

    Locator region(String name) {
        return find(AriaRole.REGION, name);
    }

    Locator dialog() {
        return page.getByRole(AriaRole.DIALOG);
    }

    void press(String button) {
        find(AriaRole.BUTTON, button).click();
    }

    void follow(String link) {
        find(AriaRole.LINK, link).click();
    }

    void sees(String text) {
        assertThat(page.locator("body")).containsText(text);
    }

    /** Checks what the open dialog asks, and agrees. */
    void confirm(String question, String button) {
        assertThat(dialog()).containsText(question);
        dialog().getByRole(AriaRole.BUTTON, new Locator.GetByRoleOptions().setName(button))
                .click();
        assertThat(dialog()).isHidden();
    }

    void enterKey(String key) {
        page.getByLabel("API key").fill(key);
        page.keyboard().press("Enter");
    }

    void chooseFile(String name, String content) {
        chooseFile(name, content.getBytes(UTF_8));
    }

    void chooseFile(String name, byte[] content) {
        fileField().setInputFiles(new FilePayload(name, "text/plain", content));
    }

    /** That of the open dialog, which comes after the page's own. */
    Locator fileField() {
        return page.locator("input[type=file]").last();
    }

    void dropFile(String name, String content) {
        assertThat(fileField()).isAttached();
        page.evaluate("""
                ([name, content]) => {
                  const dataTransfer = new DataTransfer();
                  dataTransfer.items.add(new File([content], name));
                  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
                }""", List.of(name, content));
    }

    void type(String label, String text) {
        page.getByLabel(label, new Page.GetByLabelOptions().setExact(true))
                .last()
                .fill(text);
    }
}
