// Without validatorUrl: null, Swagger UI sends the document's address to an outside service.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", validatorUrl: null, deepLinking: true });
